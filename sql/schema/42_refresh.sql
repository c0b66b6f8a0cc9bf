-- Refill the aggregates.
--
-- Models differ in their number of factors, so the statements are written out per model: in the templates,
-- {...} is repeated for each factor, with # as its position. Plain columns aggregate far faster than arrays.

CREATE FUNCTION extremism_derived.per_factor(template text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    part text;
BEGIN
    FOR part IN SELECT (regexp_matches(template, '\{([^}]*)\}', 'g'))[1] LOOP
        template := replace(template, '{' || part || '}', (
            SELECT string_agg(replace(part, '#', position::text), ', ' ORDER BY position)
            FROM extremism_data.model_factors JOIN extremism_data.models USING (model_id)
            WHERE active
        ));
    END LOOP;
    RETURN template;
END $$;

-- One level's cells, from pg_temp.weighted: w is a post's weight and f# its factor scores.
CREATE FUNCTION extremism_derived.refresh_level(field text, monthly boolean, sampled boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    -- Sums per cell and author. A post with no author is a cluster of its own.
    clusters text := format(
        'SELECT %1$I AS name, %2$s AS month, author, count(*) AS eligible, count(w) AS posts, sum(w) AS w,
            {sum(w * f#) AS sum#}, {sum(w * f# * f#) AS squares#},
            {coalesce(sum(w) FILTER (WHERE f# > 0), 0) AS above#} %3$s
        FROM pg_temp.weighted WHERE %1$I IS NOT NULL %4$s GROUP BY 1, 2, 3, alone',
        field,
        CASE WHEN monthly THEN 'month' ELSE 'NULL::date' END,
        -- A post adds w (w - 1) times its squared residual to the sampling variance.
        CASE WHEN sampled THEN
            ', count(*) FILTER (WHERE w > 1) AS drawn, sum(w * (w - 1)) AS v,
            {sum(w * (w - 1) * f#) AS v_sum#}, {sum(w * (w - 1) * f# * f#) AS v_squares#}'
        END,
        CASE WHEN monthly THEN 'AND month IS NOT NULL' END
    );
    totals text := format('SELECT *, 1 AS authors FROM (%s) AS cluster', clusters);
    errors text := 'NULL, NULL, NULL, NULL';
BEGIN
    IF field <> 'author' THEN
        totals := format(
            'SELECT name, month, sum(eligible)::bigint AS eligible, sum(posts)::bigint AS posts, sum(w) AS w,
                count(w) AS clusters, count(w) FILTER (WHERE author IS NOT NULL) AS authors, sum(w * w) AS w_w,
                {sum(sum#) AS sum#}, {sum(squares#) AS squares#}, {sum(above#) AS above#},
                {sum(sum# * sum#) AS sum_sum#}, {sum(sum# * w) AS sum_w#},
                {avg(sum# / w) FILTER (WHERE author IS NOT NULL) AS author_mean#},
                {stddev_samp(sum# / w) FILTER (WHERE author IS NOT NULL) AS author_sd#} %s
            FROM (%s) AS cluster GROUP BY 1, 2',
            CASE WHEN sampled THEN
                ', sum(drawn)::float8 AS drawn, sum(v) AS v, {sum(v_sum#) AS v_sum#}, {sum(v_squares#) AS v_squares#}'
            END,
            clusters
        );
        errors := format(
            'CASE WHEN clusters > 1 THEN ARRAY[{sqrt(
                greatest(0, sum_sum# - (2 * sum_w# - w_w * sum# / w) * sum# / w) * clusters / (clusters - 1)
            ) / w}] END,
            CASE WHEN authors > 0 THEN ARRAY[{author_mean#}] END,
            CASE WHEN authors > 1 THEN ARRAY[{author_sd# / sqrt(authors::float8)}] END,
            CASE WHEN posts = eligible THEN ARRAY[{0::float8}] %s END',
            CASE WHEN sampled THEN
                'WHEN drawn > 1 THEN ARRAY[{extremism_derived.t_975(drawn - 1) * sqrt(
                    greatest(0, v_squares# - (2 * v_sum# - v * sum# / w) * sum# / w) * drawn / (drawn - 1)
                ) / w}]'
            END
        );
    END IF;
    EXECUTE extremism_derived.per_factor(format(
        'INSERT INTO extremism_derived.cells
        SELECT %L, name, month, posts, authors, posts::float8 / eligible,
            ARRAY[{sum# / w}],
            CASE WHEN posts > 1 THEN
                ARRAY[{sqrt(greatest(0, squares# - sum# * sum# / w) / w * posts / (posts - 1))}]
            END,
            ARRAY[{above# / w}]::real[],
            %s
        FROM (%s) AS total WHERE posts > 0',
        field || CASE WHEN monthly THEN '_month' ELSE '' END, errors, totals
    ));
END $$;

-- Whether anything was refreshed: without `force`, only stale aggregates are.
-- The planner takes every post for a month of its own, and would sort all the scores on disk to group them.
CREATE FUNCTION extremism_derived.refresh(force boolean DEFAULT false) RETURNS boolean
LANGUAGE plpgsql SET work_mem = '128MB' SET jit = off SET enable_sort = off AS $$
DECLARE
    sampled boolean;
    weights vector[];
    intercepts double precision[];
    field text;
BEGIN
    -- Switching the model and adding items take this lock first, so neither changes under a refresh.
    PERFORM pg_advisory_xact_lock(hashtext('extremism'), hashtext('refresh'));
    -- Cleared first: a change that commits during the refresh then leaves it marked stale.
    DELETE FROM extremism_data.changes;
    IF NOT (FOUND OR force) THEN
        RETURN false;
    END IF;
    DELETE FROM extremism_derived.cells;
    DELETE FROM extremism_derived.item_cells;

    INSERT INTO extremism_derived.item_cells
    SELECT corpus, forum, month, count(*), count(weight), sum(weight), extremism_derived.times(
        avg(extremism_derived.times(scores, weight)), 1 / avg(weight)
    )::real[]
    FROM extremism_derived.sample
    GROUP BY corpus, forum, month;

    SELECT array_agg(factor.weights ORDER BY position), array_agg(intercept ORDER BY position)
    INTO weights, intercepts FROM extremism_derived.active_factors AS factor;
    IF weights IS NOT NULL THEN
        EXECUTE extremism_derived.per_factor(
            'CREATE TEMPORARY TABLE weighted AS
            SELECT corpus, forum, author, month, CASE WHEN author IS NULL THEN post_id END AS alone, weight AS w,
                {extremism_derived.factor_score(scores, $1[#], $2[#]) AS f#}
            FROM extremism_derived.sample'
        ) USING weights, intercepts;
        ANALYZE pg_temp.weighted (corpus, forum, author, month, alone);
        sampled := EXISTS (SELECT FROM pg_temp.weighted WHERE w > 1);
        FOREACH field IN ARRAY ARRAY['author', 'forum', 'corpus'] LOOP
            PERFORM extremism_derived.refresh_level(field, monthly, sampled) FROM unnest(ARRAY[false, true]) AS monthly;
        END LOOP;
        DROP TABLE pg_temp.weighted;
    END IF;

    INSERT INTO extremism_data.settings VALUES ('refreshed_at', to_jsonb(now()))
    ON CONFLICT (name) DO UPDATE SET value = excluded.value;
    RETURN true;
END $$;
