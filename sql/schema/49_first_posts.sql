-- One row per author and forum. Posts left out of scoring count: a two-word reply dates a joining as well as any.
CREATE OR REPLACE VIEW public.first_posts AS
SELECT DISTINCT ON (author, forum) author, forum, created_at, post_id, exclusion IS NULL AS passed_filters
FROM extremism_data.posts
WHERE (author, forum, created_at) IS NOT NULL
ORDER BY author, forum, created_at, post_id;

CALL extremism_derived.describe(
    'first_posts', 'One row per author and forum: the earliest dated post that was loaded, scored or not.',
    'passed_filters', 'Whether that post is in the posts view. If not, it is in excluded_posts.'
);
