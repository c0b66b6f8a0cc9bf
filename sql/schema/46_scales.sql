-- A scale score is the mean cosine with the scale's forward-keyed items.
--
-- Reverse-keyed items are averaged apart. Negating them, as a questionnaire would, rewards being off topic:
-- a post about gardening is as far from "violence is never justified" as any.

-- The scale's items as weights on a post's item scores. NULL where it has no item of that keying.
-- It runs as its owner, since a function in a view otherwise has only the reader's rights.
CREATE FUNCTION extremism_derived.scale_weights(of_scale text, reversed boolean) RETURNS vector
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER BEGIN ATOMIC
    SELECT array_agg(member::integer::float8 / members ORDER BY position)::vector
    FROM (
        SELECT position, member, count(*) FILTER (WHERE member) OVER () AS members
        FROM extremism_data.items, LATERAL (SELECT current AND scale = of_scale AND reverse_keyed = reversed) AS _ (member)
        WHERE embedding IS NOT NULL
    ) AS item
    WHERE members > 0;
END;

CREATE OR REPLACE VIEW public.scale_scores AS
-- Materialized, so that the weights are built once and not for every post.
WITH scale AS MATERIALIZED (
    SELECT
        scale,
        extremism_derived.scale_weights(scale, false) AS forward,
        extremism_derived.scale_weights(scale, true) AS reverse
    FROM extremism_data.items WHERE current AND embedding IS NOT NULL GROUP BY scale
)
SELECT post_id, scale, -(scores <#> forward) AS score, -(scores <#> reverse) AS reverse_score
FROM extremism_data.post_vectors CROSS JOIN scale;

CALL extremism_derived.describe(
    'scale_scores', 'One row per scored post and scale.',
    'score', 'Mean cosine with the scale''s forward-keyed items. NULL if it has none.',
    'reverse_score', 'Mean cosine with its reverse-keyed items, not negated. NULL if it has none.'
);

CREATE OR REPLACE VIEW public.item_wordings AS
SELECT
    item_id, scale, text, reverse_keyed, wording_source, current,
    position IN (
        SELECT item_position FROM extremism_data.model_weights JOIN extremism_data.models USING (model_id) WHERE active
    ) AS in_active_model
FROM extremism_data.items
ORDER BY position;

CALL extremism_derived.describe(
    'item_wordings', 'One row per wording that an item has had, oldest first.',
    'text', 'The wording.',
    'reverse_keyed', 'Whether agreeing means less of the trait.',
    'wording_source', 'paper, instrument, reconstructed (model-written) or user.',
    'current', 'Whether the items view, item scores and scale scores use this wording.',
    'in_active_model', 'Whether the active model was fitted on this wording, and so scores with it.'
);
