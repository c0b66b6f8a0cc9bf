-- Per corpus, the selected posts that are scored, those that are not yet, and the range of their ids.
SELECT post.corpus, count(scored.post_id), count(*) - count(scored.post_id), min(post_id), max(post_id)
FROM extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s) AS post
LEFT JOIN extremism_data.post_vectors AS scored USING (post_id)
WHERE post.exclusion IS NULL
GROUP BY post.corpus
ORDER BY post.corpus;
