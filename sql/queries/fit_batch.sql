-- The next posts of a fit, each column packed into one string, which NumPy reads without a step per row:
-- a seeded hash of the author, the weight (if there are weights) and the item scores.
SELECT
    max(post_id),
    string_agg(int8send(hashtextextended(coalesce(author, post_id::text), %(seed)s)), ''),
    string_agg(float8send((%(weights)s::jsonb -> corpus)::float8), ''),
    string_agg(vector_send(scores), '')
FROM (
    SELECT post.post_id, post.author, post.corpus, scored.scores
    FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
    JOIN extremism_data.post_vectors AS scored USING (post_id)
    WHERE post.post_id > %(after)s AND post.post_id <= %(last)s
        AND scored.post_id > %(after)s AND scored.post_id <= %(last)s
    ORDER BY post.post_id
    LIMIT %(rows)s
) AS batch;
