-- Queue every post that is neither scored nor queued, as one wave.
--
-- A stratum's posts are shuffled and spread evenly over (0, 1] from a random start. Stopping at any draw then
-- takes the same share of every forum, and gives each post the same chance, even in a forum of one.
INSERT INTO extremism_data.queue (post_id, draw, wave, rank, stratum_size)
SELECT
    post_id,
    (rank - (hashtextextended(concat(corpus, '/', forum, '/', first_key), %(seed)s) & 4294967295) / 4294967296::float8)
        / stratum_size,
    (SELECT coalesce(max(wave), 0) + 1 FROM extremism_data.queue),
    rank,
    stratum_size
FROM (
    SELECT
        post_id, corpus, forum,
        row_number() OVER stratum AS rank, count(*) OVER stratum AS stratum_size, first_value(key) OVER stratum AS first_key
    FROM extremism_data.posts AS post
    WHERE exclusion IS NULL
        AND NOT EXISTS (SELECT FROM extremism_data.post_vectors AS scored WHERE scored.post_id = post.post_id)
        AND NOT EXISTS (SELECT FROM extremism_data.queue WHERE queue.post_id = post.post_id)
    WINDOW stratum AS (
        PARTITION BY corpus, forum ORDER BY uuid_hash_extended(key, %(seed)s)
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
    )
) AS shuffled
ORDER BY 2  -- so that a batch's rows share pages
