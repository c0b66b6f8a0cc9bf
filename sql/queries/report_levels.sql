-- One row per level of the aggregates: its cells and their posts, in all and as far as they may be shown.
SELECT level, every.cells, every.posts, coalesce(shown.cells, 0) AS shown_cells, coalesce(shown.posts, 0) AS shown_posts
FROM (
    SELECT level, count(*) AS cells, sum(posts)::bigint AS posts
    FROM extremism_derived.cells WHERE level IN ('author', 'corpus', 'corpus_month', 'forum') GROUP BY level
) AS every
LEFT JOIN (
    SELECT level, count(*) AS cells, sum(posts)::bigint AS posts FROM extremism_derived.report_cells GROUP BY level
) AS shown USING (level)
