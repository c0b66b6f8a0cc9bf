-- The active model's rows of validations, and whether posts or scores have changed since each was run.
SELECT label, selection, factor, kind, metric, estimate, ci_low, ci_high, posts, authors, seed, created_at,
    extremism_derived.changed_since(created_at) AS outdated
FROM validations
WHERE active
