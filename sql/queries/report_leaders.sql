-- One row per factor: the forum that may be shown whose interval has the highest lower end.
-- Among thousands of forums, the highest mean would mostly be a small forum's luck.
SELECT factor, name, mean, mean - margin AS ci_low, mean + margin AS ci_high, posts, authors
FROM (
    SELECT DISTINCT ON (position) position, factor, name, mean, margin, cell.posts, cell.authors
    FROM extremism_derived.report_cells AS shown
    JOIN extremism_derived.long_cells AS cell USING (level, name)
    CROSS JOIN LATERAL (SELECT extremism_derived.margin(se, cell.authors, cell.posts)) AS half (margin)
    WHERE level = 'forum'
    ORDER BY position, mean - margin DESC, name
) AS leader
ORDER BY position
