-- One row per factor model in the study, with the diagnostics of its fit.
CREATE OR REPLACE VIEW public.models AS
SELECT
    model.name AS model,
    (document ->> 'version')::integer AS version,
    model.active,
    model.name ~ '^eleven(-\d+)?$' AS built_in,
    jsonb_array_length(document -> 'factors') AS factors,
    jsonb_array_length(document -> 'items') AS items,
    fit.posts,
    fit.effective_posts,
    settings.method,
    settings.rotation,
    settings.target,
    settings.scores,
    settings.balance AS balanced,
    settings.seed,
    document ->> 'selection' AS selection,
    model.encoder,
    document #>> '{encoding,revision}' AS revision,
    fit.kmo,
    fit.bartlett_chi_square,
    fit.bartlett_df,
    fit.bartlett_p,
    fit.first_factor_share,
    fit.horn_factors,
    fit.naming_threshold,
    fit.converged,
    (SELECT count(*) FROM jsonb_path_query(document, '$.items[*] ? (@.heywood == true)')) AS heywood_cases,
    nullif(array_to_string(fit.warnings, E'\n'), '') AS warnings,
    model.created_at
FROM extremism_data.models AS model,
    jsonb_to_record(document -> 'settings') AS settings (
        method text, rotation text, target text, scores text, balance boolean, seed bigint
    ),
    jsonb_to_record(document -> 'diagnostics') AS fit (
        posts bigint, effective_posts float8, kmo float8, bartlett_chi_square float8, bartlett_df integer,
        bartlett_p float8, first_factor_share float8, horn_factors integer, naming_threshold float8,
        converged boolean, warnings text[]
    )
ORDER BY model.model_id;

CALL extremism_derived.describe(
    'models', 'One row per factor model in the study, with the diagnostics of its fit.',
    'version', 'The version of a built-in model; 1 for any other.',
    'active', 'Whether the score views use this model.',
    'built_in', 'Whether it ships with the product. If so it is a reconstruction, not the paper''s own model.',
    'factors', 'Number of factors.',
    'items', 'Number of items.',
    'posts', 'Posts that it was fitted on.',
    'effective_posts', 'What those posts count for once weighted (Kish). The tests use this number.',
    'method', 'Extraction: minres, ml (maximum likelihood) or pa (principal axis).',
    'rotation', 'promax, oblimin, varimax or target.',
    'target', 'The model that a target rotation aimed at. NULL means the paper''s Table 4.',
    'scores', 'How scoring weights were found: regression or tenberge.',
    'balanced', 'Whether each corpus was given the same total weight.',
    'seed', 'The seed of Horn''s analysis, the splits and the random item sets.',
    'selection', 'Posts per corpus, and the filters of the fit, as JSON.',
    'encoder', 'The only encoder that the model works with.',
    'revision', 'That encoder''s revision.',
    'kmo', 'Kaiser-Meyer-Olkin sampling adequacy. Cosines nearly always pass it.',
    'bartlett_chi_square', 'Bartlett''s test that the items are uncorrelated.',
    'bartlett_df', 'Its degrees of freedom.',
    'bartlett_p', 'Its p-value.',
    'first_factor_share', 'The first eigenvalue as a share of all variance.',
    'horn_factors', 'The number of factors that Horn''s parallel analysis supports.',
    'naming_threshold', 'The congruence that a factor must exceed to take a name from the paper.',
    'converged', 'Whether extraction and rotation converged.',
    'heywood_cases', 'Items left with no unique variance. model_items names them.',
    'warnings', 'Reasons to doubt the fit, one to a line.',
    'created_at', 'When the model entered this study.'
);
