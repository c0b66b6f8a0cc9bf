-- One row per questionnaire item, in its current wording.
CREATE OR REPLACE VIEW public.items AS
SELECT item_id, scale, text, reverse_keyed, wording_source, citation
FROM extremism_data.items
WHERE current
ORDER BY position;

CALL extremism_derived.describe(
    'items', 'One row per questionnaire item, in its current wording.',
    'text', 'The wording that is scored. It is a quotation only if wording_source is paper or instrument.',
    'reverse_keyed', 'Whether agreeing means less of the trait.',
    'wording_source', 'paper (its Table 4), instrument (the published scale), reconstructed (model-written) or user.',
    'citation', 'Who published the scale.'
);
