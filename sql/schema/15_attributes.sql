-- One row per forum and attribute given to `forums import`. A forum is spelled as in posts.
CREATE OR REPLACE VIEW public.forum_attributes AS
SELECT coalesce(spelled.spelling, attribute.forum) AS forum, attribute.name, attribute.value
FROM extremism_data.forum_attributes AS attribute
LEFT JOIN extremism_data.spellings AS spelled ON spelled.field = 'forum' AND spelled.lowered = attribute.lowered;

CALL extremism_derived.describe(
    'forum_attributes', 'One row per forum and imported attribute.',
    'name', 'The attribute: its column in the imported file.',
    'value', 'Its value, as text. Cast it as needed, as in value::boolean.'
);

-- One row per post and column named with `ingest --keep`.
CREATE OR REPLACE VIEW public.post_attributes AS
SELECT text.post_id, kept.key AS name, kept.value
FROM extremism_data.texts AS text, jsonb_each_text(text.kept) AS kept;

CALL extremism_derived.describe(
    'post_attributes', 'One row per post and kept column. An empty cell has no row.',
    'name', 'The column, as it was named with --keep.',
    'value', 'Its value, as text. Cast it as needed, as in value::boolean.'
);
