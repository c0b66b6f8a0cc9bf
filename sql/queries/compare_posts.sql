-- One row per block of the posts in one group of a comparison: how many passed the filters, and those that count,
-- packed as fixed-width binary records. A name is sent as its hash, or as 0 if there is none.
-- In a partly embedded study, only the posts that embed's random order has reached are counted.
-- Braces are repeated for each factor by per_factor().
SELECT
    count(*),
    string_agg(
        int8send(post_id)
        || int8send(coalesce(hashtextextended(post.author, 0), 0))
        || int8send(coalesce(hashtextextended(post.forum, 0), 0))
        || float4send(sample.weight::real)
        || vector_send(ARRAY[
            {extremism_derived.factor_score(sample.scores, (%(weights)s::vector[])[#], (%(intercepts)s::float8[])[#])}
        ]::vector),
        ''
    ) FILTER (WHERE sample.weight IS NOT NULL)
FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
JOIN extremism_derived.sample AS sample USING (post_id)
GROUP BY post_id / 10000
