-- One row per table of the study's data: its name, its stored columns, and the other tables that it refers to.
SELECT
    relname::text,
    ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum
    ),
    ARRAY(
        SELECT parent.relname::text FROM pg_constraint JOIN pg_class AS parent ON parent.oid = confrelid
        WHERE conrelid = class.oid AND confrelid <> class.oid
    )
FROM pg_class AS class
WHERE relnamespace = 'extremism_data'::regnamespace AND relkind = 'r' AND relname <> 'alembic_version'
ORDER BY relname
