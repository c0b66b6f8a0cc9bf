-- One row of counts. It follows erasure_scope.sql.
SELECT
    count(*) FILTER (WHERE exclusion IS NULL) AS posts,
    count(*) FILTER (WHERE exclusion IS NOT NULL) AS excluded_posts,
    count(DISTINCT author) AS authors_affected,
    (SELECT count(*) FROM extremism_data.chunks JOIN post USING (post_id)) AS embedded_chunks,
    (SELECT count(*) FROM extremism_data.post_vectors JOIN post USING (post_id)) AS scored_posts,
    (SELECT count(*) FROM extremism_data.forecast_predictions WHERE author IN (SELECT author FROM post)) AS predictions,
    (SELECT count(*) FROM extremism_data.rejected_rows JOIN load USING (load_id)) AS rejected_rows
FROM post
