-- What a reviewer asks of a factor analysis, for every model in the study.

-- One row per model and item, in the wording that the model was fitted on.
CREATE OR REPLACE VIEW public.model_items AS
SELECT model.name AS model, model.active, item.*
FROM extremism_data.models AS model,
    jsonb_to_recordset(document -> 'items') AS item (
        item_id text, scale text, text text, reverse_keyed boolean, wording_source text,
        mean float8, sd float8, kmo float8, communality float8, heywood boolean
    );

CALL extremism_derived.describe(
    'model_items', 'One row per model and item.',
    'active', 'Whether the score views use this model.',
    'text', 'The wording that the model was fitted on, and still scores with.',
    'reverse_keyed', 'Whether the item was negated before fitting.',
    'wording_source', 'paper, instrument, reconstructed (model-written) or user.',
    'mean', 'Mean raw cosine in the model''s sample.',
    'sd', 'Its standard deviation there.',
    'kmo', 'The item''s sampling adequacy.',
    'communality', 'The share of the item''s variance that the fitted factors account for.',
    'heywood', 'Whether the item is left with no unique variance.'
);

-- One row per model and eigenvalue: the scree plot, with Horn's threshold.
CREATE OR REPLACE VIEW public.model_eigenvalues AS
SELECT model.name AS model, model.active, root.position::integer, root.eigenvalue, root.null_mean, root.threshold
FROM extremism_data.models AS model,
    ROWS FROM (
        jsonb_to_recordset(document #> '{diagnostics,eigenvalues}')
        AS (eigenvalue float8, null_mean float8, threshold float8)
    ) WITH ORDINALITY AS root (eigenvalue, null_mean, threshold, position);

CALL extremism_derived.describe(
    'model_eigenvalues', 'One row per model and eigenvalue of the items'' correlation matrix.',
    'active', 'Whether the score views use this model.',
    'position', 'The eigenvalue''s rank, from 1.',
    'eigenvalue', 'The observed eigenvalue.',
    'null_mean', 'Its mean among uncorrelated items, with as many posts.',
    'threshold', 'Its 95th percentile there: Horn''s threshold.'
);

-- One row per model and scale of two or more items. Cosines share so much variance that any set of items
-- looks reliable, so read each coefficient against that of random sets.
CREATE OR REPLACE VIEW public.model_scales AS
SELECT model.name AS model, model.active, scale.*
FROM extremism_data.models AS model,
    jsonb_to_recordset(document #> '{diagnostics,scales}') AS scale (
        scale text, items integer, alpha float8, random_alpha float8, random_alpha_95 float8,
        omega float8, random_omega float8, random_omega_95 float8
    );

CALL extremism_derived.describe(
    'model_scales', 'One row per model and scale: its reliability, beside that of random items.',
    'active', 'Whether the score views use this model.',
    'items', 'The scale''s items in the model.',
    'alpha', 'Cronbach''s alpha on unkeyed cosines.',
    'random_alpha', 'Mean alpha of random sets of as many items.',
    'random_alpha_95', 'The 95th percentile of those alphas.',
    'omega', 'McDonald''s omega total from one factor, on unkeyed cosines. NULL for two items.',
    'random_omega', 'Mean omega of the random sets.',
    'random_omega_95', 'The 95th percentile of those omegas.'
);

-- One row per model and ordered pair of factors.
CREATE OR REPLACE VIEW public.model_correlations AS
SELECT
    model.name AS model,
    model.active,
    factor ->> 'name' AS factor,
    other.name AS other_factor,
    (factor -> 'factor_correlations' ->> other.position - 1)::float8 AS factor_correlation,
    (factor -> 'score_correlations' ->> other.position - 1)::float8 AS score_correlation
FROM extremism_data.models AS model
CROSS JOIN jsonb_array_elements(document -> 'factors') AS listed (factor)
JOIN (SELECT model_id, position, factor AS name FROM extremism_data.model_factors) AS other USING (model_id);

CALL extremism_derived.describe(
    'model_correlations', 'One row per model and ordered pair of factors.',
    'active', 'Whether the score views use this model.',
    'factor', 'The first factor of the pair.',
    'other_factor', 'The second.',
    'factor_correlation', 'The correlation of the factors themselves (phi). NULL if one is scored from printed loadings.',
    'score_correlation', 'The correlation of their scores in the model''s sample.'
);
