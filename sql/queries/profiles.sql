-- One row per corpus and for each of the 20 largest forums. The counts need no factor model.
SELECT level, name, counted.posts, cell.authors, cell.mean
FROM (
    SELECT 'corpus' AS level, corpus AS name, sum(posts)::bigint AS posts, sum(eligible) AS size
    FROM extremism_derived.item_cells GROUP BY corpus
    UNION ALL (
        SELECT 'forum', forum, sum(posts)::bigint, sum(eligible)
        FROM extremism_derived.item_cells WHERE forum IS NOT NULL GROUP BY forum ORDER BY 4 DESC, forum LIMIT 20
    )
) AS counted
LEFT JOIN extremism_derived.cells AS cell USING (level, name)
ORDER BY level, size DESC, name
