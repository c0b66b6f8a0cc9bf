-- What the report may show, and what it needs to tell a current result from an old one.

-- Whether a mean describes a group and not a few people. Where no author is known, posts stand in for them.
CREATE FUNCTION extremism_derived.reportable(authors bigint, posts bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN authors >= 5 OR authors = 0 AND posts >= 20;

-- One row per forum or corpus cell that may be shown. A profile forum, u_name, is one person's page.
CREATE VIEW extremism_derived.report_cells AS
SELECT level, name, month, posts, authors, coverage
FROM extremism_derived.cells
WHERE level IN ('corpus', 'corpus_month', 'forum')
    AND extremism_derived.reportable(authors, posts)
    AND NOT (level = 'forum' AND starts_with(lower(name), 'u_'));

-- A refresh clears the list of changes, so the time of the last one is kept.
CREATE FUNCTION extremism_derived.note_last_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO extremism_data.settings
    SELECT 'changed_at', to_jsonb(max(changed_at)) FROM cleared HAVING count(*) > 0
    ON CONFLICT (name) DO UPDATE SET value = excluded.value;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER note_last_change AFTER DELETE ON extremism_data.changes REFERENCING OLD TABLE AS cleared
FOR EACH STATEMENT EXECUTE FUNCTION extremism_derived.note_last_change();

CREATE FUNCTION extremism_derived.changed_since(moment timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM extremism_data.changes WHERE changed_at > moment) OR EXISTS (
    SELECT FROM extremism_data.settings WHERE name = 'changed_at' AND (value #>> '{}')::timestamptz > moment
);
