-- What the lookups start from. Each refuses, in words for users, what the study does not have.

CREATE FUNCTION extremism_derived.checked_k(k integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF k IS NULL OR k < 1 THEN
        RAISE EXCEPTION 'k must be 1 or more.';
    END IF;
    RETURN k;
END $$;

-- The mean vector of a post's chunks, or the vector of one of them.
CREATE FUNCTION extremism_derived.embedding_of(post bigint, chunk integer DEFAULT NULL) RETURNS vector
LANGUAGE plpgsql STABLE AS $$
DECLARE
    mean vector := avg(embedding::vector) FROM extremism_data.chunks JOIN extremism_data.embeddings USING (hash)
        WHERE post_id = post AND (chunk IS NULL OR position = chunk);
    reason text;
BEGIN
    IF mean IS NOT NULL THEN
        RETURN mean;
    END IF;
    SELECT exclusion INTO reason FROM extremism_data.posts WHERE post_id = post;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'There is no post %. Use a post_id from the posts view, not the file''s own id.', post;
    ELSIF reason IS NOT NULL THEN
        RAISE EXCEPTION 'Post % has no scores: it was left out (%).', post, reason;
    ELSIF EXISTS (SELECT FROM extremism_data.chunks WHERE post_id = post) THEN
        RAISE EXCEPTION 'Post % has no chunk %. Its chunks are numbered from 0: see the chunks view.', post, chunk;
    END IF;
    RAISE EXCEPTION 'Post % is not embedded yet. Run `extremism embed`.', post;
END $$;

-- A vector's cosine with every embedded item, by position, as a post's scores are kept.
CREATE FUNCTION extremism_derived.scores_of(mean vector) RETURNS vector LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    dimensions integer := vector_dims(embedding) FROM extremism_data.items WHERE embedding IS NOT NULL LIMIT 1;
BEGIN
    IF dimensions IS DISTINCT FROM vector_dims(mean) THEN
        RAISE EXCEPTION 'This vector is not from the study''s encoder. Make one with `extremism vector TEXT`.';
    END IF;
    RETURN array_agg(-(mean <#> embedding) ORDER BY position)::vector FROM extremism_data.items WHERE embedding IS NOT NULL;
END $$;

-- The mean item scores of the posts in `scope`, weighted as the aggregate views weight them.
CREATE FUNCTION extremism_derived.mean_scores(scope text) RETURNS vector LANGUAGE plpgsql STABLE AS $$
DECLARE
    means vector;
BEGIN
    EXECUTE format(
        'SELECT extremism_derived.times(avg(extremism_derived.times(scores, weight)), 1 / avg(weight))
        FROM extremism_derived.sample %s', scope
    ) INTO means;
    IF means IS NULL THEN
        RAISE EXCEPTION 'No scored post matches. Widen the filters, or run `extremism embed`.';
    END IF;
    RETURN means;
END $$;

-- The active model's factor of this name, in any case. Without a name, all its factors.
CREATE FUNCTION extremism_derived.factors_named(wanted text)
RETURNS TABLE (model_id integer, place integer, factor text, intercept double precision, weights vector)
LANGUAGE plpgsql STABLE ROWS 11 AS $$
DECLARE
    choices text;
BEGIN
    RETURN QUERY SELECT f.model_id, f.position, f.factor, f.intercept, f.weights
    FROM extremism_derived.active_factors AS f
    WHERE f.weights IS NOT NULL AND (wanted IS NULL OR lower(f.factor) = lower(trim(wanted)));
    IF FOUND THEN
        RETURN;
    END IF;
    choices := string_agg(f.factor, ', ' ORDER BY f.position) FROM extremism_derived.active_factors AS f;
    IF choices IS NULL THEN
        RAISE EXCEPTION 'No factor model is active. Fit one with `extremism fit --activate`, or see `extremism models list`.';
    ELSIF NOT EXISTS (SELECT FROM extremism_data.items WHERE embedding IS NOT NULL) THEN
        RAISE EXCEPTION 'Nothing is scored yet. Run `extremism embed`.';
    END IF;
    RAISE EXCEPTION 'The active model has no factor "%". Its factors are %.', wanted, choices;
END $$;

-- An item or a scale, as weights on a post's item scores.
CREATE FUNCTION extremism_derived.weights_named(wanted_item text, wanted_scale text) RETURNS vector
LANGUAGE plpgsql STABLE AS $$
DECLARE
    item extremism_data.items;
BEGIN
    SELECT * INTO item FROM extremism_data.items
    WHERE current AND (lower(item_id) = lower(wanted_item) OR lower(scale) = lower(wanted_scale))
    ORDER BY (item_id = wanted_item OR scale = wanted_scale) IS NOT TRUE, reverse_keyed LIMIT 1;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'There is no % "%". See `extremism items list`.',
            CASE WHEN wanted_item IS NULL THEN 'scale' ELSE 'item' END, coalesce(wanted_item, wanted_scale);
    ELSIF wanted_item IS NOT NULL THEN
        RETURN array_agg((position = item.position)::integer ORDER BY position)::vector
        FROM extremism_data.items WHERE embedding IS NOT NULL;
    ELSIF item.reverse_keyed THEN
        RAISE EXCEPTION 'The scale "%" has only reverse-keyed items, and so no score. Search by one of its items.', item.scale;
    END IF;
    RETURN extremism_derived.scale_weights(item.scale, false);
END $$;
