-- The two read-only kinds of role. This file runs last, so that an upgrade's new views are granted too.
--
-- Who has access is read from the grants themselves, and so never travels with a backup.

CREATE VIEW extremism_derived.lookups AS
SELECT format('public.%I', proname) AS function, proacl, proowner FROM pg_proc
WHERE pronamespace = 'public'::regnamespace
    AND proname IN ('top_posts', 'nearest_items', 'score_vector', 'explain_post', 'explain_mean');

-- The roles that may call the lookups.
CREATE VIEW extremism_derived.analysts AS
SELECT DISTINCT grantee::regrole AS role FROM extremism_derived.lookups, aclexplode(proacl)
WHERE grantee NOT IN (0, proowner);

-- The statements that give an analyst its rights: on every view in public that the study's owner made, and no table.
CREATE FUNCTION extremism_derived.analyst_rights(role regrole)
RETURNS text LANGUAGE sql STABLE RETURN format(
    'GRANT SELECT ON %2$s TO %1$s; GRANT EXECUTE ON FUNCTION %3$s TO %1$s;', role,
    (
        SELECT string_agg(format('public.%I', viewname), ', ') FROM pg_views
        WHERE schemaname = 'public' AND viewowner = (SELECT pg_get_userbyid(min(proowner)) FROM extremism_derived.lookups)
    ),
    (SELECT string_agg(function, ', ') FROM extremism_derived.lookups)
);

-- Give two existing roles their rights in this study, and close it to every role that has none.
CREATE PROCEDURE extremism_derived.grant_access(analyst regrole, viewer regrole) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'REVOKE ALL ON DATABASE %1$I FROM PUBLIC;
        GRANT CONNECT ON DATABASE %1$I TO %2$s, %3$s;
        GRANT USAGE ON SCHEMA public TO %2$s;
        GRANT USAGE ON SCHEMA aggregates TO %3$s;
        GRANT SELECT ON aggregates.forum_scores, aggregates.forum_month_scores, aggregates.corpus_scores,
            aggregates.corpus_month_scores, public.freshness TO %3$s;
        ALTER ROLE %3$s IN DATABASE %1$I SET search_path = aggregates, public;
        -- Large objects are the one thing that any role may write.
        REVOKE EXECUTE ON FUNCTION lo_create, lo_creat, lo_from_bytea FROM PUBLIC;',
        current_database(), analyst, viewer
    ) || extremism_derived.analyst_rights(analyst);
    CALL extremism_derived.release();
END $$;

DO $$
BEGIN
    EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', (SELECT string_agg(function, ', ') FROM extremism_derived.lookups));
    EXECUTE coalesce((SELECT string_agg(extremism_derived.analyst_rights(role), '') FROM extremism_derived.analysts), '');
END $$;
