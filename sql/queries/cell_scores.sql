-- One row per cell, a group of posts that the caller names: their number and their mean item scores.
SELECT wanted.cell, count(*), vector_send(avg(post.scores))
FROM unnest(%(posts)s::bigint[], %(cells)s::integer[]) AS wanted (post_id, cell)
-- OFFSET keeps this a look-up by index. As a join, it would hash the scores of every post in the study.
CROSS JOIN LATERAL (SELECT scores FROM extremism_data.post_vectors WHERE post_id = wanted.post_id OFFSET 0) AS post
GROUP BY wanted.cell
