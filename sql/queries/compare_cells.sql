-- One row per author and forum within one group of a comparison: its posts, and their factors' means, then variances.
-- In a partly embedded study, only the posts that embed's random order has reached are counted.
-- Braces are repeated for each factor by per_factor().
SELECT author, forum, count(*), min(post_id), vector_send(ARRAY[{avg(f#)}, {var_pop(f#)}]::vector)
FROM (
    SELECT post_id, post.author, post.forum, {
        extremism_derived.factor_score(sample.scores, (%(weights)s::vector[])[#], (%(intercepts)s::float8[])[#]) AS f#
    }
    FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
    JOIN extremism_derived.sample AS sample USING (post_id)
    WHERE sample.weight IS NOT NULL
) AS scored
GROUP BY author, forum
