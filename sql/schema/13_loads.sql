-- One row per load and reason why rows were not stored as new posts.
CREATE OR REPLACE VIEW public.load_exclusions AS
SELECT load.load_id, load.file, outcome.key AS reason, outcome.value::bigint AS rows_excluded
FROM extremism_data.loads AS load, jsonb_each_text(load.counts) AS outcome
WHERE outcome.key <> 'stored';

CALL extremism_derived.describe(
    'load_exclusions', 'One row per load and reason why rows were not stored as new posts.',
    'load_id', 'The load.',
    'file', 'The file, as it was named.',
    'reason', 'A filter, a selection option, duplicate, other_text, erased or bad_row.',
    'rows_excluded', 'Rows left out for this reason.'
);

-- One row per time that a file, sheet or archive member was read.
CREATE OR REPLACE VIEW public.loads AS
SELECT
    load_id, file, format, sha256,
    total.rows_read,
    total.rows_stored,
    total.rows_read - total.rows_stored AS rows_excluded,
    columns::text,
    options::text,
    CASE WHEN error IS NOT NULL THEN 'failed' WHEN finished_at IS NULL THEN 'unfinished' ELSE 'done' END AS state,
    error, started_at, finished_at
FROM extremism_data.loads, LATERAL (
    SELECT coalesce(sum(value::bigint), 0)::bigint AS rows_read, coalesce((counts ->> 'stored')::bigint, 0) AS rows_stored
    FROM jsonb_each_text(counts)
) AS total;

CALL extremism_derived.describe(
    'loads', 'One row per time that a file, sheet or archive member was read.',
    'load_id', 'The load, numbered in order.',
    'file', 'The file, as it was named.',
    'format', 'The format that it was read as.',
    'sha256', 'SHA-256 of the file, or of the zip member, before decompression. NULL for a DataFrame, or unless done.',
    'rows_read', 'Rows in the file, not counting blank ones and the header.',
    'rows_stored', 'Rows that became posts to score.',
    'rows_excluded', 'All other rows. load_exclusions gives the reasons.',
    'columns', 'The column that each field came from, as JSON.',
    'options', 'The filters and options in force, as JSON.',
    'state', 'done, failed, or unfinished: still running, or stopped.',
    'error', 'Why it failed.',
    'started_at', 'When its first rows were stored.',
    'finished_at', 'When it ended.'
);

-- One row per bad row in the latest load of each file, so that a repaired file leaves none.
CREATE OR REPLACE VIEW public.rejected_rows AS
SELECT load.load_id, load.file, rejected.line, rejected.reason
FROM extremism_data.rejected_rows AS rejected
JOIN extremism_data.loads AS load USING (load_id)
WHERE NOT EXISTS (
    SELECT FROM extremism_data.loads AS later
    WHERE later.origin = load.origin AND later.load_id > load.load_id AND later.finished_at IS NOT NULL
);

CALL extremism_derived.describe(
    'rejected_rows', 'One row per bad or conflicting row in the latest load of each file. Its content is not kept.',
    'load_id', 'The load.',
    'file', 'The file, as it was named.',
    'line', 'The line on which the row starts; in a sheet, Parquet file or DataFrame, its number from 1.',
    'reason', 'What is wrong with it.'
);
