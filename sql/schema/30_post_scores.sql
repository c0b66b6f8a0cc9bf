-- A factor score is one inner product with a post's item scores, plus a constant.

-- One row per factor of the active model. `weights` is as long as a post's scores, with 0 for items outside the model.
CREATE VIEW extremism_derived.active_factors AS
SELECT factor.model_id, factor.position, factor.factor, factor.intercept, factor.quantiles, weight.weights
FROM extremism_data.models AS model
JOIN extremism_data.model_factors AS factor USING (model_id)
CROSS JOIN LATERAL (
    SELECT array_agg(coalesce(weight.weight, 0) ORDER BY item.position)::vector AS weights
    FROM extremism_data.items AS item
    LEFT JOIN extremism_data.model_weights AS weight
        ON (weight.model_id, weight.position, weight.item_position) = (factor.model_id, factor.position, item.position)
    WHERE item.embedding IS NOT NULL
) AS weight
WHERE model.active;

CREATE FUNCTION extremism_derived.factor_score(scores vector, weights vector, intercept double precision)
RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN intercept - (scores <#> weights);

CREATE OR REPLACE VIEW public.post_scores AS
-- Materialized, so that the weights are built once and not for every post.
WITH factor AS MATERIALIZED (SELECT factor, weights, intercept FROM extremism_derived.active_factors)
SELECT post.post_id, factor.factor, extremism_derived.factor_score(post.scores, factor.weights, factor.intercept) AS score
FROM extremism_data.post_vectors AS post CROSS JOIN factor;

CALL extremism_derived.describe(
    'post_scores', 'One row per scored post and factor of the active model.',
    'score', 'Resemblance to the factor''s items, in about standard deviations of the model''s reference sample.'
);
