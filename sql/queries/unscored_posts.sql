-- One row per named post that has no scores yet.
SELECT post_id
FROM unnest(%(posts)s::bigint[]) AS wanted (post_id)
WHERE NOT EXISTS (SELECT FROM extremism_data.post_vectors AS scored WHERE scored.post_id = wanted.post_id)
