-- One row per stored run of compare, forecast or trajectory. Results do not change when posts or models do.
CREATE OR REPLACE VIEW public.analyses AS
SELECT analysis_id, kind, label, protocol, settings::text, seed, model, encoder, fingerprint,
    array_to_string(notes, E'\n') AS notes, created_at,
    analysis_id = max(analysis_id) OVER (PARTITION BY kind, label, protocol) AS latest
FROM extremism_data.analyses;

CALL extremism_derived.describe(
    'analyses', 'One row per stored run of compare, forecast or trajectory.',
    'analysis_id', 'The run''s id, which its results carry.',
    'kind', 'compare, forecast or trajectory.',
    'label', 'The groups compared, or the target forums.',
    'protocol', 'sound, or paper for the original paper''s procedure.',
    'settings', 'Every option of the run, as JSON.',
    'seed', 'The seed of sampling, folds and resampling. NULL for compare, which draws nothing.',
    'encoder', 'The encoder and its revision.',
    'fingerprint', 'A hash of the data that the run read. It changes when that data does.',
    'notes', 'Who was left out and how to read the result, a note per line.',
    'created_at', 'When it was run.',
    'latest', 'Whether this is the newest run with its kind, label and protocol.'
);

-- Publishes a table of results, and comments on it with the columns that such tables share.
CREATE PROCEDURE extremism_derived.publish_results(name text, meaning text, VARIADIC columns text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE VIEW public.%1$I AS SELECT * FROM extremism_data.%1$I', name);
    CALL extremism_derived.describe(name, meaning, VARIADIC ARRAY[
        'analysis_id', 'The run, as listed in the analyses view.',
        'position', 'The row''s place in the printed table.',
        'factor', 'The factor''s name in the model that the run used.',
        'ci_low', 'Lower end of the 95% interval.',
        'ci_high', 'Upper end of the 95% interval.',
        'months_before', 'The horizon: features use only posts from more than this many months before joining.',
        'features', 'What the model saw: factors, items, embedding, or the baselines activity and forums.'
    ] || columns);
END $$;
