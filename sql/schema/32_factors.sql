-- One row per model and factor. `factors` and `factor_loadings` are the active model's rows.
CREATE OR REPLACE VIEW public.model_factors AS
SELECT model.name AS model, model.active, factor.position::integer, factor.name AS factor,
    factor.paper_factor, factor.congruence, factor.replicates, factor.scored_by,
    array_to_string(factor.top_items, ', ') AS top_items,
    factor.variance_share, factor.stability, factor.lowest_stability
FROM extremism_data.models AS model,
    ROWS FROM (jsonb_to_recordset(document -> 'factors') AS (
        name text, paper_factor text, congruence float8, replicates boolean, scored_by text, top_items text[],
        variance_share float8, stability float8, lowest_stability float8
    )) WITH ORDINALITY AS factor (
        name, paper_factor, congruence, replicates, scored_by, top_items,
        variance_share, stability, lowest_stability, position
    )
ORDER BY model.model_id, factor.position;

CREATE OR REPLACE VIEW public.factors AS
SELECT factor, position, paper_factor, congruence, replicates, scored_by, top_items,
    variance_share, stability, lowest_stability, model
FROM public.model_factors
WHERE active
ORDER BY position;

-- One row per model, factor and item.
CREATE OR REPLACE VIEW public.model_loadings AS
SELECT model.name AS model, model.active, factor.factor, item.item_id, weight.loading, weight.weight
FROM extremism_data.models AS model
JOIN extremism_data.model_factors AS factor USING (model_id)
JOIN extremism_data.model_weights AS weight USING (model_id, position)
JOIN extremism_data.items AS item ON item.position = weight.item_position
ORDER BY model.model_id, factor.position, item.position;

CREATE OR REPLACE VIEW public.factor_loadings AS
SELECT factor, item_id, loading FROM public.model_loadings WHERE active;

DO $$
DECLARE
    columns text[] := ARRAY[
        'active', 'Whether the score views use this model.',
        'factor', 'The factor''s name in its model.',
        'position', 'The factor''s place in its model, from 1.',
        'paper_factor', 'The factor of the paper''s Table 4 that it was paired with, one to one, however weakly.',
        'congruence', 'Tucker''s congruence with that factor under a free rotation. Unprinted loadings count as 0.',
        'replicates', 'Whether that congruence exceeds models.naming_threshold. A built-in factor must also be stable.',
        'scored_by', 'regression, tenberge, or printed loadings: a standardised sum weighted by Table 4.',
        'top_items', 'The three items with the largest loadings.',
        'variance_share', 'The share of the items'' variance that the factor accounts for.',
        'stability', 'Mean congruence of the fitted factor between halves of the authors. Under 0.85 is unstable.',
        'lowest_stability', 'The lowest such congruence over the splits.',
        'loading', 'The pattern loading, with reverse-keyed items negated, as in Table 4.',
        'weight', 'What one unit of the item''s raw cosine adds to the factor score.'
    ];
BEGIN
    CALL extremism_derived.describe('model_factors', 'One row per model and factor.', VARIADIC columns);
    CALL extremism_derived.describe(
        'factors', 'One row per factor of the active model: how far to trust it.', VARIADIC columns
    );
    CALL extremism_derived.describe('model_loadings', 'One row per model, factor and item.', VARIADIC columns);
    CALL extremism_derived.describe(
        'factor_loadings', 'One row per factor and item of the active model.', VARIADIC columns
    );
END $$;
