-- Delete a forecast's predictions for authors who no longer have a post.
DELETE FROM extremism_data.forecast_predictions AS prediction
WHERE analysis_id = %s AND NOT EXISTS (SELECT FROM extremism_data.posts WHERE author = prediction.author)
