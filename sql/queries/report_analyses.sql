-- One row per stored analysis that is the newest of its kind, label and protocol, newest first.
SELECT
    analysis_id, kind, label, protocol, settings::jsonb, seed, analysis.model, fingerprint, string_to_array(notes, E'\n') AS notes,
    analysis.created_at,
    -- A model that is younger than the result has only taken over the name.
    EXISTS (
        SELECT FROM extremism_data.models AS model
        WHERE active AND name = analysis.model AND model.created_at <= analysis.created_at
    ) AS same_model,
    extremism_derived.changed_since(analysis.created_at) AS outdated,
    NOT EXISTS (
        SELECT FROM compare_results AS result
        WHERE result.analysis_id = analysis.analysis_id AND NOT (
            extremism_derived.reportable(authors_a, posts_a) AND extremism_derived.reportable(authors_b, posts_b)
        )
    ) AND label !~* '(^|\s)u_' AS reportable
FROM analyses AS analysis
WHERE latest
ORDER BY analysis_id DESC
