-- Item scores, scale scores and coverage per forum and corpus, overall and per month, as of the last refresh.

-- `keys` are columns of item_cells.
CREATE PROCEDURE extremism_derived.item_view(view_name text, keys text, meaning text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE VIEW public.%1$I AS
        SELECT %2$s, item.item_id, item.scale, item.reverse_keyed, sum(posts)::bigint AS posts,
            sum(weight * means[item.position]) / sum(weight) AS mean
        FROM extremism_derived.item_cells, extremism_data.items AS item
        WHERE (%2$s) IS NOT NULL AND item.current AND item.position <= cardinality(means)
        GROUP BY %2$s, item.position',
        view_name, keys
    );
    CALL extremism_derived.describe(
        view_name, meaning,
        'reverse_keyed', 'Whether agreeing means less of the trait.',
        'mean', 'Mean cosine of the posts with the item. Never negated.'
    );
END $$;

CREATE PROCEDURE extremism_derived.scale_view(view_name text, keys text, meaning text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE VIEW public.%1$I AS
        SELECT %2$s, scale, max(posts) AS posts,
            avg(mean) FILTER (WHERE NOT reverse_keyed) AS mean, avg(mean) FILTER (WHERE reverse_keyed) AS reverse_mean
        FROM public.%3$I GROUP BY %2$s, scale',
        view_name, keys, replace(view_name, '_scale_', '_item_')
    );
    CALL extremism_derived.describe(
        view_name, meaning,
        'mean', 'Mean cosine of the posts with the scale''s forward-keyed items. NULL if it has none.',
        'reverse_mean', 'Mean cosine with its reverse-keyed items, not negated. NULL if it has none.'
    );
END $$;

CREATE PROCEDURE extremism_derived.coverage_view(view_name text, keys text, meaning text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE VIEW public.%1$I AS
        SELECT %2$s, sum(eligible)::bigint AS eligible, sum(posts)::bigint AS posts,
            sum(posts)::float8 / sum(eligible)::float8 AS coverage
        FROM extremism_derived.item_cells WHERE (%2$s) IS NOT NULL GROUP BY %2$s',
        view_name, keys
    );
    CALL extremism_derived.describe(view_name, meaning, 'eligible', 'Posts that passed the filters.');
END $$;

CALL extremism_derived.item_view('forum_item_scores', 'forum', 'One row per forum and item.');
CALL extremism_derived.item_view('forum_month_item_scores', 'forum, month', 'One row per forum, month with posts, and item.');
CALL extremism_derived.item_view('corpus_item_scores', 'corpus', 'One row per corpus and item.');
CALL extremism_derived.item_view('corpus_month_item_scores', 'corpus, month', 'One row per corpus, month with posts, and item.');

CALL extremism_derived.scale_view('forum_scale_scores', 'forum', 'One row per forum and scale.');
CALL extremism_derived.scale_view('forum_month_scale_scores', 'forum, month', 'One row per forum, month with posts, and scale.');
CALL extremism_derived.scale_view('corpus_scale_scores', 'corpus', 'One row per corpus and scale.');
CALL extremism_derived.scale_view('corpus_month_scale_scores', 'corpus, month', 'One row per corpus, month with posts, and scale.');

CALL extremism_derived.coverage_view('forum_month_coverage', 'forum, month', 'One row per forum and month with posts, scored or not.');
CALL extremism_derived.coverage_view('corpus_month_coverage', 'corpus, month', 'One row per corpus and month with posts, scored or not.');
