-- Choosing posts by corpus, forum, author and date. A NULL filter keeps every post.

-- The stored spellings of these forums, whatever their case. It hops through the index, one step per forum.
CREATE FUNCTION extremism_derived.forums_named(names text[]) RETURNS text[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE BEGIN ATOMIC
    WITH RECURSIVE known (forum) AS (
        SELECT min(forum) FROM extremism_data.posts
        UNION ALL
        SELECT (SELECT min(post.forum) FROM extremism_data.posts AS post WHERE post.forum > known.forum)
        FROM known WHERE known.forum IS NOT NULL
    )
    SELECT ARRAY(SELECT forum FROM known WHERE lower(forum) IN (SELECT lower(unnest(names))));
END;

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
