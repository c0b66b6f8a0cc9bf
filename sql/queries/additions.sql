-- One row per table, view or function in the database that is neither the study's own nor an extension's.
SELECT object.name
FROM (
    SELECT tableoid, oid, relnamespace AS schema, oid::regclass::text AS name, relname = ANY(%(views)s) AS listed
    FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
    UNION ALL
    SELECT tableoid, oid, pronamespace, oid::regproc::text, proname = ANY(%(functions)s) FROM pg_proc
) AS object
JOIN pg_namespace ON pg_namespace.oid = object.schema
WHERE nspname !~ '^(pg_|information_schema$)' AND nspname <> ALL(%(schemas)s)
    AND NOT (nspname = 'public' AND object.listed)
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = object.tableoid AND objid = object.oid AND deptype = 'e')
ORDER BY 1
