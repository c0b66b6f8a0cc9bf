-- How well earlier posts predict joining a forum. These evaluate a forecast; they do not assess any person.
CALL extremism_derived.publish_results(
    'forecast_results', 'One row per forecast, horizon and feature set.',
    'auc', 'The chance that an unseen joiner outscores an unseen control. 0.5 is chance.',
    'cases', 'Joiners tested.',
    'controls', 'Controls tested.',
    'null_auc', 'The mean AUC with the joiner drawn at random from each matched set. NULL without permutations.',
    'p_value', 'The share of permutations that did as well, not adjusted for the number of horizons.'
);

CALL extremism_derived.publish_results(
    'forecast_calibration', 'One row per forecast, horizon, feature set and band of predicted probability.',
    'band', 'The fifth of authors by prediction, from 1, the lowest.',
    'predicted', 'Their mean predicted probability, in a sample where joiners weigh as much as controls.',
    'observed', 'The share of them who joined, with the same weights.',
    'authors', 'Authors in the band.'
);

CALL extremism_derived.publish_results(
    'forecast_coefficients', 'One row per forecast, horizon, feature set and term.',
    'term', 'The factor, item, forum or measure of activity.',
    'coefficient', 'Log odds of joining per SD of the term, with the others held fixed: the mean over folds.',
    'fold_low', 'The lowest coefficient of any fold. This is no confidence interval.',
    'fold_high', 'The highest coefficient of any fold.'
);

CALL extremism_derived.publish_results(
    'forecast_precision', 'One row per forecast, horizon, feature set and threshold.',
    'base_rate', 'The assumed share of a population that joins.',
    'target_recall', 'The share of joiners that the threshold was set to catch.',
    'recall', 'The share of joiners that it caught.',
    'false_positive_rate', 'The share of controls that it flagged.',
    'precision', 'The share of flagged authors who would join, at the base rate.'
);

CALL extremism_derived.publish_results(
    'forecast_predictions', 'One row per horizon, feature set and tested author, for forecasts that kept them.',
    'joined', 'Whether the author posted in a target forum.',
    'matched_set', 'Shared by a joiner and their controls.',
    'weight', 'The author''s weight in the AUC.',
    'fold', 'The fold in which the author was held out, from 0.',
    'probability', 'The out-of-fold prediction within the study''s sample. It is not a person''s risk.'
);
