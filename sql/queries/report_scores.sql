-- One row per factor for the cells of one level that may be shown, largest first, with a 95%% interval for the mean.
-- `names` keeps only those corpora or forums, and `most` only the largest cells.
WITH shown AS MATERIALIZED (
    SELECT level, name, month, round(posts / coverage)::bigint AS eligible
    FROM extremism_derived.report_cells
    WHERE level = %(level)s AND (%(names)s::text[] IS NULL OR name = ANY (%(names)s))
    ORDER BY eligible DESC, name
    LIMIT %(most)s
)
SELECT cell.name, cell.month, factor, mean, mean - margin AS ci_low, mean + margin AS ci_high,
    posts, authors, eligible, coverage
FROM shown
JOIN extremism_derived.long_cells AS cell
    ON (cell.level, cell.name, coalesce(cell.month, 'infinity')) = (shown.level, shown.name, coalesce(shown.month, 'infinity'))
CROSS JOIN LATERAL (SELECT extremism_derived.margin(se, authors, posts)) AS half (margin)
WHERE cell.level = %(level)s
ORDER BY cell.month, eligible DESC, cell.name, position
