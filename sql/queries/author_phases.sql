-- One row per phase and top chunk of one author. A score is the mean over the chosen factors.
WITH factor AS MATERIALIZED (
    SELECT avg(weights) AS weights, avg(intercept) AS intercept
    FROM extremism_derived.active_factors
    WHERE factor = ANY(%(factors)s)
),

post AS (
    SELECT post_id, wanted.phase, count(*) OVER same_phase AS posts,
        avg(extremism_derived.factor_score(scored.scores, factor.weights, factor.intercept)) OVER same_phase AS mean
    FROM unnest(%(posts)s::bigint[], %(phases)s::integer[]) AS wanted (post_id, phase)
    JOIN extremism_data.post_vectors AS scored USING (post_id)
    CROSS JOIN factor
    WINDOW same_phase AS (PARTITION BY wanted.phase)
),

chunk AS (
    SELECT post.*, chunk.position, chunk.text, extremism_derived.factor_score(
        ARRAY(
            SELECT -(chunk.embedding::vector <#> item.embedding)
            FROM extremism_data.items AS item WHERE item.embedding IS NOT NULL ORDER BY item.position
        )::vector,
        factor.weights, factor.intercept
    ) AS score
    FROM post
    JOIN public.chunks AS chunk USING (post_id)
    CROSS JOIN factor
)

SELECT top.phase, top.posts, top.mean, post_id, source.created_at, source.forum, top.score, top.text
FROM (
    SELECT *, row_number() OVER (PARTITION BY phase ORDER BY score DESC, post_id, position) AS rank FROM chunk
) AS top
JOIN extremism_data.posts AS source USING (post_id)
WHERE top.rank <= %(chunks)s
ORDER BY top.phase, top.rank
