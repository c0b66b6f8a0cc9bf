-- One row per count or setting that `status` shows.
WITH counted AS (
    SELECT exclusion, count(*) AS posts, sum((words + 99) / 100) AS chunks FROM extremism_data.posts GROUP BY exclusion
), kept AS (
    SELECT
        coalesce(sum(posts), 0) AS posts,
        coalesce(sum(chunks), 0) AS chunks,
        (SELECT count(*) FROM extremism_data.post_vectors) AS scored
    FROM counted WHERE exclusion IS NULL
)
SELECT measure, value FROM (
    SELECT fact.* FROM kept, freshness, LATERAL (VALUES
        (1, 'posts', to_jsonb(posts)),
        (2, 'chunks', to_jsonb(chunks)),
        (3, 'posts scored', to_jsonb(scored)),
        (4, 'posts to embed', to_jsonb(posts - scored)),
        (5, 'posts that failed to embed', (SELECT to_jsonb(count(*)) FROM extremism_data.embed_failures)),
        (7, 'aggregates stale', to_jsonb(stale)),
        (8, 'model', (SELECT to_jsonb(name) FROM extremism_data.models WHERE active))
    ) AS fact (place, measure, value)
    UNION ALL
    SELECT 6, 'excluded: ' || exclusion, to_jsonb(posts) FROM counted WHERE exclusion IS NOT NULL
    UNION ALL
    SELECT 9, replace(name, '_', ' '), value FROM extremism_data.settings WHERE name NOT IN ('schema', 'public_names')
) AS fact
ORDER BY place, measure
