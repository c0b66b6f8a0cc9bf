-- The aggregates are stale once a post or a score has changed since the last refresh.

CREATE FUNCTION extremism_derived.note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO extremism_data.changes SELECT WHERE EXISTS (SELECT FROM changed);
    RETURN NULL;
END $$;

DO $$
DECLARE
    source text;
    event text;
BEGIN
    FOREACH source IN ARRAY ARRAY['posts', 'post_vectors'] LOOP
        FOREACH event IN ARRAY ARRAY['insert', 'update', 'delete'] LOOP
            EXECUTE format(
                'CREATE OR REPLACE TRIGGER note_%1$s AFTER %1$s ON extremism_data.%2$I REFERENCING %3$s TABLE AS changed
                FOR EACH STATEMENT EXECUTE FUNCTION extremism_derived.note_change()',
                event, source, CASE event WHEN 'delete' THEN 'OLD' ELSE 'NEW' END
            );
        END LOOP;
    END LOOP;
END $$;

CREATE OR REPLACE VIEW public.freshness AS
SELECT
    EXISTS (SELECT FROM extremism_data.changes) AS stale,
    (SELECT (value #>> '{}')::timestamptz FROM extremism_data.settings WHERE name = 'refreshed_at') AS refreshed_at;

CALL extremism_derived.describe(
    'freshness', 'One row: whether the aggregate views are up to date.',
    'stale', 'Whether posts or scores have changed since the last refresh.',
    'refreshed_at', 'When the aggregates were last refreshed.'
);
