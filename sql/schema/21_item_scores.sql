-- A post's item score is the mean of its chunks' cosines with the item.
--
-- All vectors have length 1, so that mean is the inner product of the item with the mean of the chunks' vectors:
-- one average per post, then one product per item.

-- An expression for the scores of `mean` on the items from a position on. With the items as constants
-- in it, they are unpacked once per statement rather than once per post.
CREATE FUNCTION extremism_derived.scores_expression(first_item integer, OUT expression text, OUT items vector[])
LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT
        'ARRAY[' || string_agg(format('-(mean <#> $1[%s])', position - first_item + 1), ', ' ORDER BY position)
        || ']::vector',
        array_agg(embedding ORDER BY position)
    FROM extremism_data.items
    WHERE position >= first_item AND embedding IS NOT NULL;
END;

-- One row per embedded post: the mean of its chunks' vectors.
CREATE VIEW extremism_derived.post_embeddings AS
SELECT
    first.post_id,
    CASE
        WHEN (SELECT true FROM extremism_data.chunks WHERE post_id = first.post_id AND position = 1) THEN (
            SELECT avg(embedding::vector)
            FROM extremism_data.chunks JOIN extremism_data.embeddings USING (hash)
            WHERE post_id = first.post_id
        )
        ELSE (SELECT embedding::vector FROM extremism_data.embeddings WHERE hash = first.hash)  -- most posts
    END AS mean
FROM extremism_data.chunks AS first
WHERE first.position = 0;

-- Score posts whose chunks have just been stored.
CREATE FUNCTION extremism_derived.score_posts(post_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    scoring record := extremism_derived.scores_expression(1);
BEGIN
    EXECUTE format(
        'INSERT INTO extremism_data.post_vectors
        SELECT post_id, %s
        FROM (SELECT * FROM extremism_derived.post_embeddings WHERE post_id = ANY($2) OFFSET 0) AS post',
        scoring.expression
    ) USING scoring.items, post_ids;
END $$;

-- Add the scores on newly embedded items to every scored post.
CREATE FUNCTION extremism_derived.score_items(first_item integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    scoring record := extremism_derived.scores_expression(first_item);
BEGIN
    EXECUTE format(
        'UPDATE extremism_data.post_vectors AS scored SET scores = scores || (
            SELECT %s
            FROM (SELECT mean FROM extremism_derived.post_embeddings WHERE post_id = scored.post_id OFFSET 0) AS post
        )',
        scoring.expression
    ) USING scoring.items;
END $$;

CREATE OR REPLACE VIEW public.item_scores AS
SELECT post.post_id, item.item_id, (post.scores::real[])[item.position]::double precision AS score
FROM extremism_data.post_vectors AS post
CROSS JOIN extremism_data.items AS item
WHERE item.current AND item.embedding IS NOT NULL;

CALL extremism_derived.describe(
    'item_scores', 'One row per scored post and item.',
    'score', 'The mean cosine of the post''s chunks with the item. Never negated, even for a reverse-keyed item.'
);
