-- The queued posts that a run still has to embed.
SELECT post_id
FROM extremism_derived.waiting
WHERE (%(per_forum)s::integer IS NULL OR rank <= %(per_forum)s)
    AND (%(posts)s::bigint[] IS NULL OR post_id = ANY(%(posts)s::bigint[]))
