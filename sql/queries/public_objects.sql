-- One row per object in the public schema that has one of the names, as DROP takes it.
SELECT object.type, object.identity
FROM (
    SELECT tableoid, oid FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname = ANY(%(views)s)
    UNION ALL
    SELECT tableoid, oid FROM pg_type
    WHERE typnamespace = 'public'::regnamespace AND typrelid = 0 AND typname = ANY(%(views)s)
    UNION ALL
    SELECT tableoid, oid FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname = ANY(%(functions)s)
) AS found, pg_identify_object(found.tableoid, found.oid, 0) AS object
ORDER BY object.identity
