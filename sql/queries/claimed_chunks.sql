-- The chunks of the claimed posts, leaving out any that another process finished before the claim.
SELECT post_id, coalesce(chunks, ARRAY[text])
FROM extremism_data.texts
WHERE post_id = ANY(%(posts)s)
    AND NOT EXISTS (SELECT FROM extremism_data.post_vectors AS scored WHERE scored.post_id = texts.post_id)
    AND NOT EXISTS (SELECT FROM extremism_data.embed_failures AS failed WHERE failed.post_id = texts.post_id)
