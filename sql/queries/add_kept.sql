-- Add kept columns, given as a JSON object by post id, to posts that are already stored.
UPDATE extremism_data.texts AS text
SET kept = coalesce(text.kept, '{}') || new.value
FROM jsonb_each(%s) AS new
WHERE text.post_id = new.key::bigint AND NOT coalesce(text.kept, '{}') @> new.value
