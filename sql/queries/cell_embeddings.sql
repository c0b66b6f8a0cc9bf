-- One row per cell, a group of posts that the caller names: their number and their mean embedding.
SELECT wanted.cell, count(*), vector_send(avg(post.mean))
FROM unnest(%(posts)s::bigint[], %(cells)s::integer[]) AS wanted (post_id, cell)
CROSS JOIN LATERAL (SELECT mean FROM extremism_derived.post_embeddings WHERE post_id = wanted.post_id OFFSET 0) AS post
GROUP BY wanted.cell
