-- A model's factors, as `fit` and `models` print them.
SELECT factor, top_items, variance_share, stability, paper_factor, congruence, replicates
FROM model_factors
WHERE model = %s
ORDER BY position;
