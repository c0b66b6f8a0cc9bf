-- The next posts of a fit as one string of fixed-width records, which NumPy reads without a step per row.
-- A record is a post's id, a seeded hash of its author, its weight and its item scores.
SELECT string_agg(
    int8send(post_id)
    || int8send(hashtextextended(coalesce(author, post_id::text), %(seed)s))
    || float8send(coalesce((%(weights)s::jsonb -> corpus)::float8, 1))
    || vector_send(scores),
    ''
)
FROM (
    SELECT post.post_id, post.author, post.corpus, scored.scores
    FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
    JOIN extremism_data.post_vectors AS scored USING (post_id)
    WHERE post.post_id > %(after)s AND scored.post_id > %(after)s
    ORDER BY post.post_id
    LIMIT %(rows)s
) AS batch;
