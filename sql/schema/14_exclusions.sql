-- One row per post that is known to the study but not scored. It has no text.
CREATE OR REPLACE VIEW public.excluded_posts AS
SELECT post_id, corpus, source_id, author, forum, created_at, words, exclusion AS reason
FROM extremism_data.posts
WHERE exclusion IS NOT NULL;

CALL extremism_derived.describe(
    'excluded_posts', 'One row per post that is not scored. It still dates its author''s activity.',
    'source_id', 'The id in the loaded file. It leads back to the author.',
    'words', 'Words in the cleaned text.',
    'reason', 'too_short, language, removed, empty or automoderator.'
);

-- One row per corpus and reason. A post counts once, however often it was loaded.
CREATE OR REPLACE VIEW public.exclusions AS
SELECT corpus, reason, count(*) AS posts FROM public.excluded_posts GROUP BY corpus, reason;

CALL extremism_derived.describe(
    'exclusions', 'One row per corpus and reason why posts are not scored.',
    'reason', 'too_short, language, removed, empty or automoderator.',
    'posts', 'Posts excluded for this reason, each counted once.'
);
