-- Posts drawn equally from each fifth of the scores, in random order, with nothing that hints at a score.
WITH banded AS (
    SELECT post_id, ntile(5) OVER (ORDER BY scored.scores <#> %(weights)s::float8[]::vector, post_id) AS band
    FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
    JOIN extremism_data.post_vectors AS scored USING (post_id)
), drawn AS (
    SELECT post_id FROM banded
    ORDER BY row_number() OVER (PARTITION BY band ORDER BY hashtextextended(post_id::text, %(seed)s)), band
    LIMIT %(size)s
)
SELECT post_id, text.text, NULL::text AS code
FROM drawn JOIN extremism_data.texts AS text USING (post_id)
ORDER BY hashtextextended('order ' || post_id, %(seed)s);
