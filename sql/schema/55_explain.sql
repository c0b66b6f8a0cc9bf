-- What a factor score is made of.
--
-- A score is the sum, over chunks and items, of the item's weight times how far the chunk's cosine lies above
-- the item's mean in the reference sample, divided by the number of chunks. Nothing is left over.

-- One row per factor of the active model and item, in the wording that the model was fitted on.
CREATE VIEW extremism_derived.active_terms AS
-- Materialized, so that the model's document is unpacked once.
WITH fitted AS MATERIALIZED (
    SELECT model_id, item_id, mean
    FROM extremism_data.models, jsonb_to_recordset(document -> 'items') AS item (item_id text, mean double precision)
    WHERE active
)
SELECT weight.position AS place, item.position, item.item_id, item.text, weight.weight, fitted.mean
FROM fitted
JOIN extremism_data.items AS item USING (item_id)
JOIN extremism_data.model_weights AS weight ON (weight.model_id, weight.item_position) = (fitted.model_id, item.position)
WHERE weight.weight <> 0;

CREATE TYPE extremism_derived.part AS (
    place integer, factor text, post_id bigint, chunk integer, item_id text, item text, contribution double precision
);

-- Per factor, the k parts that push furthest in the score's direction, then one row for all the others.
CREATE FUNCTION extremism_derived.largest(parts extremism_derived.part[], k integer) RETURNS TABLE (
    place integer, rank bigint, factor text, score double precision,
    post_id bigint, chunk integer, item_id text, item text, contribution double precision
) LANGUAGE sql IMMUTABLE AS $$
    WITH ranked AS (
        SELECT *, row_number() OVER (
            PARTITION BY place ORDER BY contribution * sign(score) DESC, post_id, chunk, item_id
        ) AS rank
        FROM (SELECT *, sum(contribution) OVER (PARTITION BY place) AS score FROM unnest(parts)) AS summed
    )
    SELECT place, rank, factor, score, post_id, chunk, item_id, item, contribution FROM ranked WHERE rank <= k
    UNION ALL
    SELECT place, min(rank), factor, score, NULL, NULL, NULL, NULL, sum(contribution)
    FROM ranked WHERE rank > k GROUP BY place, factor, score
$$;

CREATE OR REPLACE FUNCTION public.explain_post(
    post bigint, only_factor text DEFAULT NULL, k integer DEFAULT 3, parts text DEFAULT 'both'
) RETURNS TABLE (
    factor text, score double precision, contribution double precision, chunk integer, item_id text, item text, text text
) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET jit = off AS $$
#variable_conflict use_column
BEGIN
    IF (parts IN ('both', 'chunk', 'item')) IS NOT TRUE THEN
        RAISE EXCEPTION 'A post is explained by chunk, by item or by both, not by "%".', parts;
    END IF;
    PERFORM extremism_derived.embedding_of(post), extremism_derived.checked_k(k);
    RETURN QUERY
    WITH piece AS MATERIALIZED (
        SELECT position AS chunk, text, extremism_derived.scores_of(embedding::vector)::real[] AS cosines, count(*) OVER () AS chunks
        FROM public.chunks WHERE post_id = post
    )
    SELECT factor, score, contribution, chunk, item_id, item, CASE WHEN rank > k THEN '(all the rest)' ELSE text END
    FROM extremism_derived.largest(ARRAY(
        SELECT (place, factor, NULL, shown.chunk, shown.item_id, shown.item, sum(weight * (cosines[position] - mean) / chunks))
            ::extremism_derived.part
        FROM extremism_derived.factors_named(only_factor)
        JOIN extremism_derived.active_terms AS term USING (place)
        CROSS JOIN piece
        CROSS JOIN LATERAL (VALUES (
            CASE WHEN parts <> 'item' THEN piece.chunk END,
            CASE WHEN parts <> 'chunk' THEN term.item_id END,
            CASE WHEN parts <> 'chunk' THEN term.text END
        )) AS shown (chunk, item_id, item)
        GROUP BY place, factor, shown.chunk, shown.item_id, shown.item
    ), k)
    LEFT JOIN piece USING (chunk)
    ORDER BY place, rank;
END $$;

COMMENT ON FUNCTION public.explain_post IS
'Per factor, the k chunks, items or pairs of both that add most to a post''s score, and the rest. Contributions sum to the score.';

CREATE OR REPLACE FUNCTION public.explain_mean(
    only_factor text DEFAULT NULL, k integer DEFAULT 3, parts text DEFAULT 'post',
    corpora text[] DEFAULT NULL, forums text[] DEFAULT NULL, authors text[] DEFAULT NULL,
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL
) RETURNS TABLE (
    factor text, score double precision, contribution double precision,
    post_id bigint, post_score double precision, item_id text, text text
) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET jit = off AS $$
#variable_conflict use_column
DECLARE
    scope text := extremism_derived.scope(corpora, forums, authors, since, until);
    means real[];
BEGIN
    IF (parts IN ('post', 'item')) IS NOT TRUE THEN
        RAISE EXCEPTION 'A mean is explained by post or by item, not by "%".', parts;
    END IF;
    PERFORM extremism_derived.checked_k(k);
    means := extremism_derived.mean_scores(scope);
    IF parts = 'item' THEN
        RETURN QUERY
        SELECT factor, score, contribution, post_id, NULL::float8, item_id, coalesce(item, '(all the rest)')
        FROM extremism_derived.largest(ARRAY(
            SELECT (place, factor, NULL, NULL, item_id, text, weight * (means[position] - mean))::extremism_derived.part
            FROM extremism_derived.factors_named(only_factor) JOIN extremism_derived.active_terms USING (place)
        ), k)
        ORDER BY place, rank;
        RETURN;
    END IF;
    -- Posts can be millions, so each factor keeps a running top k rather than ranking them all.
    RETURN QUERY EXECUTE format(
        'WITH counted AS MATERIALIZED (
            SELECT post_id, weight, scores FROM extremism_derived.sample %s WHERE weight IS NOT NULL
        ), total AS (
            SELECT sum(weight) AS weight, count(*) AS posts FROM counted
        ), mean AS MATERIALIZED (
            SELECT factor.*, (
                SELECT sum(counted.weight * extremism_derived.factor_score(scores, weights, intercept)) FROM counted
            ) / total.weight AS score
            FROM extremism_derived.factors_named($1) AS factor, total
        ), top AS (
            SELECT place, factor, score, post.contribution, post.post_id, post.post_score
            FROM mean, total, LATERAL (
                SELECT post_id, post_score, counted.weight * post_score / total.weight AS contribution
                FROM counted, LATERAL (SELECT extremism_derived.factor_score(scores, weights, intercept)) AS _ (post_score)
                ORDER BY counted.weight * post_score * sign(score) DESC, post_id LIMIT $2
            ) AS post
        )
        SELECT factor, score, contribution, post_id, post_score, NULL, coalesce(text, ''(all the rest)'')
        FROM (
            SELECT * FROM top
            UNION ALL
            SELECT place, factor, score, score - sum(contribution), NULL, NULL FROM top, total
            WHERE posts > $2 GROUP BY place, factor, score
        ) AS part
        LEFT JOIN extremism_data.texts USING (post_id)
        ORDER BY place, post_id IS NULL, contribution * sign(score) DESC, post_id', scope
    ) USING only_factor, k;
END $$;

COMMENT ON FUNCTION public.explain_mean IS
'Per factor, the k posts or items that add most to the mean score of the matching posts, and the rest. Contributions sum to the mean.';
