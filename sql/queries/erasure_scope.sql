-- What an erasure reaches: the start of erasure_counts.sql and of erase.sql. `column` holds one of the values.
WITH post AS (
    SELECT post_id, key, author, exclusion FROM extremism_data.posts WHERE {column} = ANY(%(values)s)
), named AS (
    SELECT %(kind)s::text AS kind, unnest(%(names)s::text[]) AS name
), load AS (
    -- The loads that held nothing else. One author's file is known by their name in its own.
    SELECT load_id FROM extremism_data.loads
    WHERE EXISTS (
        SELECT FROM named WHERE CASE kind
            WHEN 'corpus' THEN name = coalesce(options ->> 'corpus', CASE WHEN NOT columns ? 'corpus' THEN 'default' END)
            WHEN 'forum' THEN lower(name) = lower(options ->> 'forum')
            WHEN 'author' THEN file ~* ('(^|[^[:alnum:]])' || regexp_replace(name, '(\W)', '\\\1', 'g') || '($|[^[:alnum:]])')
        END
    ) OR EXISTS (TABLE post) AND (SELECT count(*) FROM post) = (SELECT count(*) FROM extremism_data.posts)
)
