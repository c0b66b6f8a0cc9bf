-- One row per author and forum within one group of a comparison, in the order of their first posts.
-- In a partly embedded study, only the posts that embed's random order has reached are counted.
-- Braces are repeated for each factor by per_factor().
SELECT
    author, forum, count(*) AS eligible, count(*) FILTER (WHERE counted) AS posts,
    ARRAY[{avg(f#)}]::real[] AS means, ARRAY[{var_pop(f#)}]::real[] AS variances
FROM (
    SELECT post_id, post.author, post.forum, sample.weight IS NOT NULL AS counted, {
        CASE WHEN sample.weight IS NOT NULL THEN extremism_derived.factor_score(
            sample.scores,
            (SELECT weights FROM extremism_derived.active_factors WHERE position = #),
            (SELECT intercept FROM extremism_derived.active_factors WHERE position = #)
        ) END AS f#
    }
    FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
    JOIN extremism_derived.sample AS sample USING (post_id)
) AS scored
GROUP BY author, forum
ORDER BY min(post_id)
