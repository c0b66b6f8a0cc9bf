-- One row per post that passed the filters, with its text as it was scored.
CREATE OR REPLACE VIEW public.posts AS
SELECT post_id, post.corpus, post.source_id, post.author, post.forum, post.created_at, post.words, text.text
FROM extremism_data.posts AS post
LEFT JOIN extremism_data.texts AS text USING (post_id)  -- LEFT, so that queries without the text skip the join
WHERE post.exclusion IS NULL;

CALL extremism_derived.describe(
    'posts', 'One row per post that passed the filters.',
    'source_id', 'The id in the loaded file. It leads back to the author.',
    'words', 'Words in the cleaned text.',
    'text', 'The text after cleaning.'
);

-- One row per chunk of up to 100 words, embedded or not.
CREATE OR REPLACE VIEW public.chunks AS
SELECT text.post_id, piece.number::integer - 1 AS position, piece.text, embedding.embedding
FROM extremism_data.texts AS text
CROSS JOIN unnest(coalesce(text.chunks, ARRAY[text.text])) WITH ORDINALITY AS piece (text, number)
LEFT JOIN extremism_data.chunks AS chunk ON chunk.post_id = text.post_id AND chunk.position = piece.number - 1
LEFT JOIN extremism_data.embeddings AS embedding USING (hash);

CALL extremism_derived.describe(
    'chunks', 'One row per chunk of up to 100 words.',
    'position', 'The chunk''s place in its post, from 0.',
    'text', 'The chunk''s words, as the encoder gets them.',
    'embedding', 'The chunk''s unit vector. NULL until it is embedded.'
);
