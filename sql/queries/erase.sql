-- It follows erasure_scope.sql. Triggers on the posts delete their text, vectors and scores.
, barred AS (
    INSERT INTO extremism_data.erased SELECT 'post', key::text FROM post WHERE %(kind)s = 'post' ON CONFLICT DO NOTHING
), predictions AS (
    -- A prediction is made from all of an author's posts, so it goes with any of them.
    DELETE FROM extremism_data.forecast_predictions WHERE author IN (SELECT author FROM post)
), rejected AS (
    DELETE FROM extremism_data.rejected_rows WHERE load_id IN (TABLE load)
), loads AS (
    DELETE FROM extremism_data.loads WHERE load_id IN (TABLE load)
), attributes AS (
    DELETE FROM extremism_data.forum_attributes WHERE lower(forum) IN (SELECT lower(name) FROM named WHERE kind = 'forum')
)
DELETE FROM extremism_data.posts WHERE post_id IN (SELECT post_id FROM post)
