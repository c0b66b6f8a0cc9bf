-- The position of this wording, which is stored at the end if it is new.
WITH known AS (
    SELECT position FROM extremism_data.items
    WHERE (item_id, scale, text, reverse_keyed) = (%(item_id)s, %(scale)s, %(text)s, %(reverse_keyed)s)
), added AS (
    INSERT INTO extremism_data.items (position, item_id, scale, text, reverse_keyed, wording_source, citation)
    SELECT
        (SELECT coalesce(max(position), 0) + 1 FROM extremism_data.items),
        %(item_id)s, %(scale)s, %(text)s, %(reverse_keyed)s, %(wording_source)s, %(citation)s
    WHERE NOT EXISTS (SELECT FROM known)
    RETURNING position
)
SELECT position FROM known UNION ALL SELECT position FROM added
