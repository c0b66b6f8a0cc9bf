-- Overwrite stored posts with the rows of the temporary table `revised`, keeping their ids.
UPDATE extremism_data.posts AS post
SET (created_at, key, row_key, text_hash, words, source_id, author, forum, exclusion)
    = (new.created_at, new.key, new.row_key, new.text_hash, new.words, new.source_id, new.author, new.forum, new.exclusion)
FROM pg_temp.revised AS new
WHERE post.post_id = new.post_id
    AND (post.created_at, post.key, post.text_hash, post.author, post.forum, post.exclusion)
        IS DISTINCT FROM (new.created_at, new.key, new.text_hash, new.author, new.forum, new.exclusion)
