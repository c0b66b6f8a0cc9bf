-- Where a score stands among the posts that the active model was fitted on.

-- Linear between the model's 101 quantiles, and 0 or 100 beyond them.
CREATE FUNCTION extremism_derived.percentile(score double precision, quantiles double precision[])
RETURNS double precision LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    below integer := width_bucket(score, quantiles);
BEGIN
    RETURN CASE below
        WHEN 0 THEN 0
        WHEN 101 THEN 100
        ELSE below - 1 + (score - quantiles[below]) / (quantiles[below + 1] - quantiles[below])
    END;
END $$;

CREATE OR REPLACE VIEW public.post_percentiles AS
WITH factor AS MATERIALIZED (SELECT * FROM extremism_derived.active_factors)
SELECT post_id, factor, score, extremism_derived.percentile(score, quantiles) AS percentile
FROM extremism_data.post_vectors, factor, extremism_derived.factor_score(scores, weights, intercept) AS score;

CALL extremism_derived.describe(
    'post_percentiles', 'One row per scored post and factor, against the model''s reference sample.',
    'score', 'The factor score, as in post_scores.',
    'percentile', 'Percentage of the reference sample''s posts that score lower, from 0 to 100.'
);

CREATE PROCEDURE extremism_derived.percentile_view(view_name text, level text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE VIEW public.%1$I AS
        SELECT cell.name AS %2$I, cell.factor, posts, mean, extremism_derived.percentile(mean, quantiles) AS percentile
        FROM extremism_derived.long_cells AS cell
        JOIN extremism_data.model_factors USING (position)
        WHERE level = %2$L AND model_id = (SELECT model_id FROM extremism_data.models WHERE active)',
        view_name, level
    );
    CALL extremism_derived.describe(
        view_name, format('One row per %s and factor, against the model''s reference sample.', level),
        'percentile', 'Percentage of the reference sample''s single posts that score below mean. '
        'Means vary less than posts do, so these crowd around 50.'
    );
END $$;

CALL extremism_derived.percentile_view('user_percentiles', 'author');
CALL extremism_derived.percentile_view('forum_percentiles', 'forum');
CALL extremism_derived.percentile_view('corpus_percentiles', 'corpus');
