-- The stored posts that a batch may repeat.
SELECT uuid_send(key), uuid_send(row_key), uuid_send(text_hash), exclusion, post_id
FROM extremism_data.posts
WHERE key = ANY(%(keys)s::uuid[]) OR row_key = ANY(%(row_keys)s::uuid[])
