-- One row per input and set of options. Loading the same bytes in the same way again adds nothing, so the first stands.
SELECT load_id, sha256, format, state, rows_read, rows_stored, load.columns, load.options, load.counts - 'stored' AS excluded
FROM extremism_data.loads AS load
JOIN (
    SELECT DISTINCT ON (coalesce(sha256, load_id::text), columns, options) load_id, state, rows_read, rows_stored
    FROM public.loads
    ORDER BY coalesce(sha256, load_id::text), columns, options, load_id
) AS first USING (load_id)
ORDER BY load_id
