-- What `viewer` reads: forum and corpus cells of five or more authors, in the schema `aggregates`.
--
-- They are copied to a table of their own. A view that filtered the full table would give withheld cells away
-- to EXPLAIN ANALYZE. And since a total less its shown parts gives the rest, a rest of fewer than five authors
-- is left out of the totals too.

CREATE SCHEMA IF NOT EXISTS aggregates;
COMMENT ON SCHEMA aggregates IS 'Forum and corpus scores with small cells withheld, for the viewer role.';

CREATE TABLE extremism_derived.released (LIKE extremism_derived.long_cells);
CREATE INDEX ON extremism_derived.released (level, name);

CREATE VIEW extremism_derived.viewers AS
SELECT grantee::regrole AS role FROM pg_namespace, aclexplode(nspacl)
WHERE nspname = 'aggregates' AND grantee NOT IN (0, nspowner) AND privilege_type = 'USAGE';

-- A profile forum is named after its owner.
CREATE FUNCTION extremism_derived.is_shown_forum(forum text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN NOT starts_with(forum, 'u_');

-- Take out of pg_temp.members each rest of under five authors that is left of a cell of `whole` by the shown
-- cells of `part`, and say whether there was one. A post with no author counts as one only where it is in no
-- cell of `part` at all, as an undated post is in no month.
CREATE FUNCTION extremism_derived.drop_small_rests(whole text, part text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    shown text := 'SELECT %1$s FROM pg_temp.members GROUP BY %1$s HAVING count(DISTINCT author) >= 5 AND (%1$s) IS NOT NULL %2$s';
    no_profile text := 'AND extremism_derived.is_shown_forum(forum)';
    dropped bigint;
BEGIN
    EXECUTE format(
        'WITH rest AS (
            SELECT * FROM pg_temp.members JOIN (%3$s) AS whole USING (%1$s)
            WHERE id NOT IN (SELECT id FROM pg_temp.members JOIN (%4$s) AS part USING (%2$s))
        )
        DELETE FROM pg_temp.members WHERE id IN (
            SELECT unnest(array_agg(id)) FROM rest GROUP BY %1$s
            HAVING count(DISTINCT author) + count(*) FILTER (WHERE author IS NULL AND NOT (%2$s) IS NOT NULL) < 5
        )',
        whole, part,
        format(shown, whole, CASE WHEN whole LIKE 'forum%' THEN no_profile END),
        format(shown, part, CASE WHEN part LIKE 'forum%' THEN no_profile END)
    );
    GET DIAGNOSTICS dropped = ROW_COUNT;
    RETURN dropped > 0;
END $$;

CREATE PROCEDURE extremism_derived.release() LANGUAGE plpgsql SET work_mem = '128MB' SET jit = off AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('extremism'), hashtext('refresh'));
    DELETE FROM extremism_derived.released;
    IF NOT EXISTS (SELECT FROM extremism_derived.viewers)
        OR NOT EXISTS (SELECT FROM extremism_derived.active_factors WHERE weights IS NOT NULL)
    THEN
        RETURN;
    END IF;
    -- The table that refresh_level reads. Under other names, the fields give cells that no public view shows.
    EXECUTE extremism_derived.per_factor(
        'CREATE TEMPORARY TABLE weighted AS
        SELECT corpus AS shown_corpus, forum AS shown_forum, author, month, weight AS w,
            CASE WHEN author IS NULL THEN post_id END AS alone, {extremism_derived.factor_score(scores, $1[#], $2[#]) AS f#}
        FROM extremism_derived.sample'
    ) USING
        ARRAY(SELECT weights FROM extremism_derived.active_factors ORDER BY position),
        ARRAY(SELECT intercept FROM extremism_derived.active_factors ORDER BY position);

    -- Five authors and five unsigned posts of each corpus, forum and month settle every "fewer than five?" above it.
    CREATE TEMPORARY TABLE members AS
    SELECT row_number() OVER () AS id, * FROM (
        SELECT shown_corpus AS corpus, shown_forum AS forum, month, unnest(
            (array_agg(DISTINCT author) FILTER (WHERE author IS NOT NULL))[:5]
            || array_fill(NULL::text, ARRAY[least(5, count(alone))::integer])
        ) AS author
        FROM pg_temp.weighted WHERE w IS NOT NULL GROUP BY 1, 2, 3
    ) AS member;
    ANALYZE pg_temp.members;
    WHILE (
        SELECT bool_or(extremism_derived.drop_small_rests(whole, part)) FROM (VALUES
            ('corpus', 'forum'), ('forum', 'corpus'), ('forum', 'forum, month'), ('corpus', 'corpus, month'),
            ('corpus, month', 'forum, month'), ('forum, month', 'corpus, month')
        ) AS pair (whole, part)
    ) LOOP
    END LOOP;
    DELETE FROM pg_temp.weighted WHERE NOT EXISTS (
        SELECT FROM (SELECT DISTINCT corpus, forum, month FROM pg_temp.members) AS kept
        WHERE corpus = shown_corpus AND ARRAY[forum] = ARRAY[shown_forum] AND ARRAY[kept.month] = ARRAY[weighted.month]
    ) AND w IS NOT NULL;
    ANALYZE pg_temp.weighted (shown_corpus, shown_forum, author, month, alone);

    PERFORM extremism_derived.refresh_level(field, monthly, (SELECT max(w) > 1 FROM pg_temp.weighted))
    FROM unnest(ARRAY['shown_forum', 'shown_corpus']) AS field, unnest(ARRAY[false, true]) AS monthly;
    INSERT INTO extremism_derived.released
    SELECT * FROM extremism_derived.long_cells
    WHERE authors >= 5 AND (
        level IN ('shown_corpus', 'shown_corpus_month')
        OR level IN ('shown_forum', 'shown_forum_month') AND extremism_derived.is_shown_forum(name)
    );
    DELETE FROM extremism_derived.cells WHERE level IN ('shown_forum', 'shown_forum_month', 'shown_corpus', 'shown_corpus_month');
    DROP TABLE pg_temp.weighted, pg_temp.members;
END $$;

CREATE FUNCTION extremism_derived.release_after_refresh() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CALL extremism_derived.release();
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER release AFTER INSERT OR UPDATE ON extremism_data.settings
FOR EACH ROW WHEN (NEW.name = 'refreshed_at') EXECUTE FUNCTION extremism_derived.release_after_refresh();

-- Each view has the columns and comments of its namesake in public.
DO $$
DECLARE
    level text;
    namesake regclass;
BEGIN
    FOREACH level IN ARRAY ARRAY['forum', 'forum_month', 'corpus', 'corpus_month'] LOOP
        namesake := format('public.%s_scores', level);
        EXECUTE (
            SELECT format(
                'CREATE OR REPLACE VIEW aggregates.%1$s_scores AS SELECT %2$s FROM extremism_derived.released WHERE level = %3$L;
                COMMENT ON VIEW aggregates.%1$s_scores IS %4$L; %5$s',
                level,
                string_agg(CASE attnum WHEN 1 THEN 'name AS ' ELSE '' END || attname, ', ' ORDER BY attnum),
                'shown_' || level,
                obj_description(namesake, 'pg_class') || ' Groups of fewer than five authors are left out.',
                string_agg(format(
                    'COMMENT ON COLUMN aggregates.%s_scores.%I IS %L;', level, attname, col_description(namesake, attnum)
                ), '')
            )
            FROM pg_attribute WHERE attrelid = namesake
        );
    END LOOP;
END $$;
