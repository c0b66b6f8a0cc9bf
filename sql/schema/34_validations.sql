-- What `validate` found. A rerun with the same model, label and selection replaces its rows.

-- One row per model, label, selection of posts and predictor.
CREATE OR REPLACE VIEW public.validations AS
SELECT model.name AS model, model.active, result.label, result.selection,
    coalesce(factor.factor, result.predictor) AS factor, result.kind, result.metric,
    result.estimate, result.ci_low, result.ci_high, result.posts, result.authors, result.positives,
    result.seed, result.created_at
FROM extremism_data.validations AS result
JOIN extremism_data.models AS model USING (model_id)
LEFT JOIN extremism_data.model_factors AS factor USING (model_id, position)
ORDER BY model.model_id, result.label, result.selection, result.position;

CALL extremism_derived.describe(
    'validations', 'One row per model, label, selection and predictor: how well scores track the label.',
    'active', 'Whether the score views use this model.',
    'label', 'The column that was validated against, with its positive value if one was named.',
    'selection', 'The filters that chose the posts, or "all posts".',
    'factor', 'A factor, All factors, or Post length.',
    'kind', 'factor, cross-validated (all factors, with folds by author) or baseline.',
    'metric', 'auc for a label with two values (0.5 is chance), else correlation (Pearson).',
    'estimate', 'The AUC or correlation.',
    'ci_low', 'Lower end of its 95% interval, from resampling authors.',
    'ci_high', 'Upper end of that interval.',
    'authors', 'Authors of those posts. A post with no author counts as one.',
    'positives', 'Posts that have the label. NULL for a correlation.',
    'seed', 'The seed of the folds and resamples.',
    'created_at', 'When the validation was run.'
);

-- One row per model and factor that has a counterpart in the paper.
CREATE OR REPLACE VIEW public.denial_checks AS
SELECT model.name AS model, model.active, factor.factor, result.endorsing, result.denying, result.quoting,
    result.off_topic, result.denial_above_off_topic, result.denial_share
FROM extremism_data.denial_checks AS result
JOIN extremism_data.models AS model USING (model_id)
JOIN extremism_data.model_factors AS factor USING (model_id, position)
ORDER BY model.model_id, factor.position;

CALL extremism_derived.describe(
    'denial_checks', 'One row per model and factor: mean scores of model-written statements about it.',
    'active', 'Whether the score views use this model.',
    'factor', 'The factor''s name in its model.',
    'endorsing', 'Statements that voice the attitude.',
    'denying', 'Statements that reject it.',
    'quoting', 'Statements that report someone else holding it.',
    'off_topic', 'Everyday statements about other things.',
    'denial_above_off_topic', 'denying minus off_topic. It would be 0 or less if scores measured agreement.',
    'denial_share', 'That gap as a share of endorsing minus off_topic.'
);
