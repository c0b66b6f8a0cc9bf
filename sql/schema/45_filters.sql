-- Choosing posts by corpus, forum, author and date. A NULL filter keeps every post.

-- The stored spellings of these forums, whatever their case.
CREATE FUNCTION extremism_derived.forums_named(names text[]) RETURNS text[] LANGUAGE sql STABLE STRICT
RETURN names || ARRAY(
    SELECT spelling FROM extremism_data.spellings WHERE field = 'forum' AND lowered IN (SELECT lower(unnest(names)))
);

-- One row per matching post, those left out of scoring included. Names are as stored.
-- The planner inlines it, so a filter that is not given costs nothing.
CREATE FUNCTION extremism_derived.filtered_posts(
    corpora text[], forums text[], authors text[], since timestamptz, until timestamptz
) RETURNS SETOF extremism_data.posts LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM extremism_data.posts
    WHERE (corpora IS NULL OR corpus = ANY(corpora))
        AND (forums IS NULL OR forum = ANY(forums))
        AND (authors IS NULL OR author = ANY(authors))
        AND (since IS NULL OR created_at >= since)
        AND (until IS NULL OR created_at < until)
$$;

-- A clause that narrows rows with a post_id to the matching posts. It is empty without a filter, so that a scan
-- of all posts pays for no join.
CREATE FUNCTION extremism_derived.scope(
    corpora text[], forums text[], authors text[], since timestamptz, until timestamptz
) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN num_nonnulls(corpora, forums, authors, since, until) = 0 THEN '' ELSE format(
    'JOIN (SELECT post_id FROM extremism_derived.filtered_posts(%L, %L, %L, %L, %L)) AS chosen USING (post_id)',
    corpora, extremism_derived.forums_named(forums), authors, since, until
) END;
