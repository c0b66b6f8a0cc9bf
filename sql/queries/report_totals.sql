-- One row: the posts that passed the filters, those that the aggregates count, and those that no sample stands for.
WITH total AS (
    SELECT coalesce(sum(eligible), 0)::bigint AS eligible, coalesce(sum(posts), 0)::bigint AS counted
    FROM extremism_derived.item_cells
), begun AS (
    SELECT wave FROM extremism_derived.waves WHERE draw > 0 OR rank > 0
)
SELECT
    eligible,
    counted,
    CASE WHEN counted = eligible THEN 0 ELSE (
        SELECT count(*) FROM extremism_derived.sample
        WHERE weight IS NULL
            AND NOT EXISTS (SELECT FROM extremism_data.queue JOIN begun USING (wave) WHERE post_id = sample.post_id)
    ) END AS unsampled,
    (SELECT stale FROM freshness) AS stale,
    json_build_object(
        'postgres', split_part(current_setting('server_version'), ' ', 1),
        'pgvector', (SELECT extversion FROM pg_extension WHERE extname = 'vector')
    ) AS versions
FROM total
