-- One row per privilege that a study needs and this role lacks, as the statement that gives it.
SELECT format('GRANT %s ON DATABASE %I TO %I', privilege, current_database(), current_user)
FROM unnest(ARRAY['CREATE', 'TEMPORARY']) AS privilege
WHERE NOT has_database_privilege(current_database(), privilege)
UNION ALL
SELECT format('CREATE SCHEMA public AUTHORIZATION %I', current_user)
WHERE to_regnamespace('public') IS NULL
UNION ALL
SELECT format('GRANT %s ON SCHEMA %I TO %I', privilege, nspname, current_user)
FROM pg_namespace, unnest(ARRAY['USAGE', 'CREATE']) AS privilege
WHERE NOT has_schema_privilege(oid, privilege)
    AND (nspname = 'public' OR privilege = 'USAGE' AND oid IN (SELECT extnamespace FROM pg_extension WHERE extname = 'vector'))
