-- Nearest items, top posts, and the scores of a vector.
-- They run as the study's owner, so that `analyst` can call them with no rights on the tables.

CREATE OR REPLACE FUNCTION public.top_posts(
    item text DEFAULT NULL, scale text DEFAULT NULL, factor text DEFAULT NULL,
    like_post bigint DEFAULT NULL, embedding vector DEFAULT NULL, k integer DEFAULT 10,
    corpora text[] DEFAULT NULL, forums text[] DEFAULT NULL, authors text[] DEFAULT NULL,
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, exact boolean DEFAULT false
) RETURNS TABLE (
    post_id bigint, score double precision, corpus text, forum text, author text, created_at timestamptz, text text
) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET jit = off AS $$
DECLARE
    scope text := extremism_derived.scope(corpora, forums, authors, since, until);
    target vector;
    intercept double precision := 0;
    ranking text := format(
        'SELECT post_id, extremism_derived.factor_score(scores, $1, $2) AS score
        FROM extremism_data.post_vectors %s ORDER BY score DESC, post_id LIMIT $3', scope
    );
BEGIN
    IF num_nonnulls(item, scale, factor, like_post, embedding) <> 1 THEN
        RAISE EXCEPTION 'Give exactly one of item, scale, factor, like_post and embedding.';
    ELSIF factor IS NOT NULL THEN
        SELECT f.weights, f.intercept INTO target, intercept FROM extremism_derived.factors_named(factor) AS f;
    ELSIF coalesce(item, scale) IS NOT NULL THEN
        target := extremism_derived.weights_named(item, scale);
    ELSE
        target := coalesce(embedding, extremism_derived.embedding_of(like_post));
        PERFORM extremism_derived.scores_of(target);  -- checks its length
        ranking := 'SELECT * FROM extremism_derived.nearest_posts($1, least($3, 2147483646) + 1, $4, $5)';
    END IF;
    RETURN QUERY EXECUTE format(
        'SELECT post_id, score, corpus, forum, author, created_at, text
        FROM (%s) AS top JOIN public.posts USING (post_id)
        WHERE post_id IS DISTINCT FROM $6 ORDER BY score DESC, post_id LIMIT $3', ranking
    ) USING target, intercept, extremism_derived.checked_k(k), scope, exact, like_post;
END $$;

COMMENT ON FUNCTION public.top_posts IS
'The k posts that score highest on an item, a scale or a factor, or that are most like a post or a vector.';

CREATE OR REPLACE FUNCTION public.nearest_items(
    post bigint DEFAULT NULL, chunk integer DEFAULT NULL, embedding vector DEFAULT NULL, k integer DEFAULT 10,
    corpora text[] DEFAULT NULL, forums text[] DEFAULT NULL, authors text[] DEFAULT NULL,
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL
) RETURNS TABLE (item_id text, scale text, text text, score double precision)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET jit = off AS $$
DECLARE
    scope text := nullif(extremism_derived.scope(corpora, forums, authors, since, until), '');
    scores real[];
BEGIN
    IF num_nonnulls(post, embedding, scope) <> 1 OR chunk IS NOT NULL AND post IS NULL THEN
        RAISE EXCEPTION 'Give exactly one of: a post (with or without a chunk), an embedding, or filters.';
    END IF;
    scores := CASE
        WHEN scope IS NOT NULL THEN extremism_derived.mean_scores(scope)
        ELSE extremism_derived.scores_of(coalesce(embedding, extremism_derived.embedding_of(post, chunk)))
    END;
    RETURN QUERY SELECT item.item_id, item.scale, item.text, scores[item.position]::float8
    FROM extremism_data.items AS item
    WHERE item.current AND item.embedding IS NOT NULL
    ORDER BY 4 DESC, item.position LIMIT extremism_derived.checked_k(k);
END $$;

COMMENT ON FUNCTION public.nearest_items IS
'The k items with the highest mean cosine with a post, one of its chunks, a vector, or the posts that match the filters.';

CREATE OR REPLACE FUNCTION public.score_vector(embedding vector) RETURNS TABLE (factor text, score double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
    SELECT factor, extremism_derived.factor_score(scores, weights, intercept)
    FROM extremism_derived.factors_named(NULL), extremism_derived.scores_of(embedding) AS scores
    ORDER BY place
$$;

COMMENT ON FUNCTION public.score_vector IS 'The factor scores of a vector, such as the mean of a text''s chunks.';
