-- One row per cell, a group of posts that the caller names: their number and their mean embedding.
SELECT wanted.cell, count(*), vector_send(avg(post.mean))
FROM unnest(%(posts)s::bigint[], %(cells)s::integer[]) AS wanted (post_id, cell)
JOIN extremism_derived.post_embeddings AS post USING (post_id)
GROUP BY wanted.cell
