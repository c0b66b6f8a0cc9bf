-- The different ways in which a path has been loaded to its end, and has added posts.
SELECT DISTINCT sha256, columns, options
FROM extremism_data.loads
WHERE origin = %s AND sha256 IS NOT NULL AND counts ? 'stored'
