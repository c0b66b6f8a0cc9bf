-- One row per post that the encoder could not take. Each `embed` tries them again.
CREATE OR REPLACE VIEW public.embed_failures AS SELECT post_id, reason FROM extremism_data.embed_failures;

CALL extremism_derived.describe(
    'embed_failures', 'One row per post that the encoder could not take.', 'reason', 'The kind of error.'
);
