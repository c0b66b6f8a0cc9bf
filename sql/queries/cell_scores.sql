-- One row per cell, a group of posts that the caller names: their number and their mean item scores.
SELECT wanted.cell, count(*), vector_send(avg(scored.scores))
FROM unnest(%(posts)s::bigint[], %(cells)s::integer[]) AS wanted (post_id, cell)
JOIN extremism_data.post_vectors AS scored USING (post_id)
GROUP BY wanted.cell
