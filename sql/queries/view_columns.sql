-- One row per view or table in public, with its columns in order as pairs of name and type.
SELECT relname::text, array_agg(ARRAY[attname::text, typname::text] ORDER BY attnum)
FROM pg_class AS relation
JOIN pg_attribute ON attrelid = relation.oid AND attnum > 0 AND NOT attisdropped
JOIN pg_type AS type ON type.oid = atttypid
WHERE relnamespace = 'public'::regnamespace AND relkind IN ('v', 'm', 'r', 'p')
GROUP BY relname
