-- One row per factor for the cells of one level that may be shown, largest first. `names` keeps only those.
WITH shown AS MATERIALIZED (
    SELECT name, month, round(posts / coverage)::bigint AS eligible
    FROM extremism_derived.report_cells
    WHERE level = %(level)s AND (%(names)s::text[] IS NULL OR name = ANY (%(names)s))
)
SELECT cell.name, cell.month, factor, mean, se, posts, authors, eligible, coverage
FROM shown
JOIN extremism_derived.long_cells AS cell
    ON (cell.name, coalesce(cell.month, 'infinity')) = (shown.name, coalesce(shown.month, 'infinity'))
WHERE cell.level = %(level)s
ORDER BY cell.month, eligible DESC, cell.name, position
