-- The wide views: a column per factor of the active model. They follow a switch of model and a factor's renaming.

-- A factor's own name, unless that is too long for a column or another column has it.
CREATE FUNCTION extremism_derived.factor_column(factor text, place integer) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN octet_length(factor) <= 63 AND lower(factor) <> ALL(ARRAY[
        'post_id', 'corpus', 'forum', 'author', 'created_at', 'month', 'posts', 'authors', 'coverage',
        'tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid'
    ]) THEN factor
    ELSE left(factor, 14) || ' #' || place
END;

-- One row per wide view: the model that it was last built for.
CREATE TABLE extremism_derived.wide_views (view_name text PRIMARY KEY, model_id integer);

-- Build one view. In `cell`, # stands for a factor's position.
CREATE PROCEDURE extremism_derived.widen(view_name text, meaning text, keys text, cell text, source text)
LANGUAGE plpgsql AS $$
DECLARE
    existing regclass := to_regclass(format('public.%I', view_name));
    definition text;
    meanings text[];
    grants text;
    dependants text;
BEGIN
    -- Columns keep their places, since only then can a view be replaced under the views built on it.
    SELECT
        format(
            'CREATE OR REPLACE VIEW public.%I AS SELECT %s%s FROM %s', view_name, keys,
            string_agg(format(', %s AS %I', replace(cell, '#', position::text), name), '' ORDER BY attnum, position),
            source
        ),
        coalesce(array_agg(ARRAY[name, 'The score, or the posts'' mean score, on ' || factor || '.']), '{}')
    INTO definition, meanings
    FROM extremism_derived.active_factors
    CROSS JOIN extremism_derived.factor_column(factor, position) AS name
    LEFT JOIN pg_attribute ON attrelid = existing AND attname = name;
    BEGIN
        EXECUTE definition;
    EXCEPTION WHEN invalid_table_definition THEN  -- A factor has gone.
        SELECT string_agg(format(
            'GRANT SELECT ON public.%I TO %s;', view_name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        ), '')
        INTO grants FROM pg_class, aclexplode(relacl) WHERE oid = existing AND privilege_type = 'SELECT';
        EXECUTE format('DROP VIEW %s; %s; %s', existing, definition, grants);
    END;
    CALL extremism_derived.describe(view_name, meaning, VARIADIC meanings);
    INSERT INTO extremism_derived.wide_views VALUES (view_name, (SELECT model_id FROM extremism_data.models WHERE active));
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependants = PG_EXCEPTION_DETAIL;
    RAISE EXCEPTION 'The model was not switched: % would lose factor columns, and %. Drop what is built on it, '
        'or build that on the long views, and try again.', view_name, replace(dependants, E'\n', '; ');
END $$;

CREATE PROCEDURE extremism_derived.widen_all() LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM extremism_derived.wide_views;
    CALL extremism_derived.widen('post_scores_wide', 'One row per scored post, with a column per factor.',
        'post_id, corpus, forum, author, created_at',
        'extremism_derived.factor_score(
            scores,
            (SELECT weights FROM extremism_derived.active_factors WHERE position = #),
            (SELECT intercept FROM extremism_derived.active_factors WHERE position = #)
        )',
        'extremism_data.post_vectors JOIN extremism_data.posts USING (post_id)');
    CALL extremism_derived.widen('user_scores_wide', 'One row per author, with a column per factor.',
        'name AS author, posts, coverage', 'mean[#]', 'extremism_derived.cells WHERE level = ''author''');
    CALL extremism_derived.widen('user_month_scores_wide', 'One row per author and month, with a column per factor.',
        'name AS author, month, posts, coverage', 'mean[#]', 'extremism_derived.cells WHERE level = ''author_month''');
    CALL extremism_derived.widen('forum_scores_wide', 'One row per forum, with a column per factor.',
        'name AS forum, posts, authors, coverage', 'mean[#]', 'extremism_derived.cells WHERE level = ''forum''');
    CALL extremism_derived.widen('forum_month_scores_wide', 'One row per forum and month, with a column per factor.',
        'name AS forum, month, posts, authors, coverage', 'mean[#]', 'extremism_derived.cells WHERE level = ''forum_month''');
    CALL extremism_derived.widen('corpus_scores_wide', 'One row per corpus, with a column per factor.',
        'name AS corpus, posts, authors, coverage', 'mean[#]', 'extremism_derived.cells WHERE level = ''corpus''');
    CALL extremism_derived.widen('corpus_month_scores_wide', 'One row per corpus and month, with a column per factor.',
        'name AS corpus, month, posts, authors, coverage', 'mean[#]', 'extremism_derived.cells WHERE level = ''corpus_month''');
END $$;

CALL extremism_derived.widen_all();

-- Only a switch rebuilds the views, so an ordinary refresh locks no reader out.
CREATE FUNCTION extremism_derived.follow_model() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (
        SELECT FROM extremism_derived.wide_views
        WHERE model_id IS DISTINCT FROM (SELECT model_id FROM extremism_data.models WHERE active)
    ) THEN
        CALL extremism_derived.widen_all();
    END IF;
    RETURN NULL;
END $$;

-- Every refresh ends by recording its time.
CREATE OR REPLACE TRIGGER follow_model AFTER INSERT OR UPDATE ON extremism_data.settings
FOR EACH ROW WHEN (NEW.name = 'refreshed_at') EXECUTE FUNCTION extremism_derived.follow_model();

-- Renaming the column in place keeps the views built on it working.
CREATE FUNCTION extremism_derived.follow_rename() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    was text := extremism_derived.factor_column(OLD.factor, OLD.position);
    becomes text := extremism_derived.factor_column(NEW.factor, NEW.position);
    renames text := string_agg(format('ALTER VIEW public.%I RENAME %I TO %I;', view_name, was, becomes), '')
        FROM extremism_derived.wide_views WHERE model_id = NEW.model_id AND was <> becomes;
BEGIN
    IF renames IS NOT NULL THEN
        EXECUTE renames;
        CALL extremism_derived.widen_all();
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER follow_rename AFTER UPDATE OF factor ON extremism_data.model_factors
FOR EACH ROW EXECUTE FUNCTION extremism_derived.follow_rename();
