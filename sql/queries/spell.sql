-- The stored spelling of each name. A new name is stored as given.
WITH given AS (
    SELECT key AS lowered, value AS spelling FROM json_each_text(%(names)s)
), known AS (
    SELECT lowered, spelling FROM extremism_data.spellings
    WHERE field = %(field)s AND lowered = ANY(ARRAY(SELECT lowered FROM given))
), added AS (
    INSERT INTO extremism_data.spellings
    SELECT %(field)s, lowered, spelling FROM given WHERE lowered NOT IN (SELECT lowered FROM known)
)
SELECT known.* FROM known JOIN given USING (lowered) WHERE known.spelling <> given.spelling
