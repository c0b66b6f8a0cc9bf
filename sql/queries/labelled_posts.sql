-- The selected, scored posts that have a label: the one kept at ingest, or the one given for their id.
-- Authors are numbered by their first post, so that folds do not depend on the study's pseudonym key.
SELECT
    label.value,
    post.words,
    CASE WHEN post.author IS NULL THEN post_id ELSE min(post_id) OVER (PARTITION BY post.author) END,
    ARRAY(
        SELECT extremism_derived.factor_score(scored.scores, factor.weights, factor.intercept)
        FROM unnest(%(weights)s::text[]::vector[], %(intercepts)s::float8[]) AS factor (weights, intercept)
    )
FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
JOIN extremism_data.post_vectors AS scored USING (post_id)
JOIN extremism_data.texts AS text USING (post_id)
CROSS JOIN LATERAL (
    SELECT coalesce(%(codes)s::jsonb ->> post_id::text, text.kept ->> %(label)s::text)
) AS label (value)
WHERE label.value IS NOT NULL
ORDER BY post_id;
