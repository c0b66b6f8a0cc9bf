-- One row per author: their dated posts, scored or not, packed as fixed-width binary records.
-- A million posts are read several times faster this way than as a row each.
SELECT
    post.author,
    string_agg(
        int8send(post.post_id)
        || timestamptz_send(post.created_at)
        || int4send(coalesce((%(forum_codes)s::jsonb -> post.forum)::integer, -1))
        || int4send(post.words)
        || boolsend(post.exclusion IS NULL AND failed.post_id IS NULL),
        ''
    ) AS records
FROM extremism_derived.filtered_posts(NULL, NULL, %(authors)s, NULL, NULL) AS post
LEFT JOIN extremism_data.embed_failures AS failed USING (post_id)
WHERE post.author IS NOT NULL AND post.created_at IS NOT NULL
GROUP BY post.author
