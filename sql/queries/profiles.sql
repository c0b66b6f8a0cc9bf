-- One row per factor for each corpus, and for each of the 20 largest forums.
SELECT level, name, posts, authors, factor, mean
FROM extremism_derived.long_cells
WHERE level = 'corpus' OR level = 'forum' AND name IN (
    SELECT name FROM extremism_derived.cells WHERE level = 'forum' ORDER BY posts / coverage DESC, name LIMIT 20
)
ORDER BY level, posts / coverage DESC, name, position
