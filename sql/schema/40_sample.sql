-- Which scored posts an aggregate counts, and how many posts each stands for.

-- Queued posts that are still to be embedded.
CREATE VIEW extremism_derived.waiting AS
SELECT * FROM extremism_data.queue
WHERE NOT EXISTS (SELECT FROM extremism_data.post_vectors AS scored WHERE scored.post_id = queue.post_id)
    AND NOT EXISTS (SELECT FROM extremism_data.embed_failures AS failed WHERE failed.post_id = queue.post_id);

-- How far each unfinished wave has got: all posts up to this draw, and up to this rank in their stratum, are done.
CREATE VIEW extremism_derived.waves AS
SELECT wave, coalesce(max(queue.draw) FILTER (WHERE queue.draw < next.draw), 0) AS draw, next.rank - 1 AS rank
FROM (SELECT wave, min(draw) AS draw, min(rank) AS rank FROM extremism_derived.waiting GROUP BY wave) AS next
JOIN extremism_data.queue USING (wave)
GROUP BY wave, next.rank;

-- One row per post that passed the filters. Its weight is 1 once its wave is fully embedded. Until then it is the
-- inverse of the post's chance of having been reached (Horvitz-Thompson), and NULL for a post that the random
-- order has not reached, even if it was embedded for some other purpose.
CREATE VIEW extremism_derived.sample AS
SELECT
    post.post_id,
    post.corpus,
    post.forum,
    post.author,
    extremism_derived.month_of(post.created_at) AS month,
    CASE
        WHEN scored.post_id IS NULL THEN NULL
        WHEN wave.wave IS NULL THEN 1
        WHEN queue.draw <= wave.draw OR queue.rank <= wave.rank
            THEN 1 / greatest(wave.draw, least(1, wave.rank::float8 / queue.stratum_size))
    END AS weight,
    scored.scores
FROM extremism_data.posts AS post
LEFT JOIN extremism_data.post_vectors AS scored USING (post_id)
LEFT JOIN (extremism_data.queue JOIN extremism_derived.waves AS wave USING (wave)) USING (post_id)
WHERE post.exclusion IS NULL;
