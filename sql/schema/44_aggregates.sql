-- Factor scores per author, forum and corpus, overall and per month, as of the last refresh.
-- Posts with no author, forum or date are left out only of the views that are keyed on it.

CREATE OR REPLACE VIEW public.user_scores AS
SELECT name AS author, factor, posts, mean, sd, share_above_zero, coverage
FROM extremism_derived.long_cells WHERE level = 'author';
CALL extremism_derived.describe('user_scores', 'One row per author and factor.');

CREATE OR REPLACE VIEW public.user_month_scores AS
SELECT name AS author, month, factor, posts, mean, sd, share_above_zero, coverage
FROM extremism_derived.long_cells WHERE level = 'author_month';
CALL extremism_derived.describe('user_month_scores', 'One row per author, month with posts, and factor.');

CREATE OR REPLACE VIEW public.forum_scores AS
SELECT name AS forum, factor, posts, mean, sd, share_above_zero, coverage,
    authors, se, author_mean, author_se, sampling_low, sampling_high
FROM extremism_derived.long_cells WHERE level = 'forum';
CALL extremism_derived.describe('forum_scores', 'One row per forum and factor.');

CREATE OR REPLACE VIEW public.forum_month_scores AS
SELECT name AS forum, month, factor, posts, mean, sd, share_above_zero, coverage,
    authors, se, author_mean, author_se, sampling_low, sampling_high
FROM extremism_derived.long_cells WHERE level = 'forum_month';
CALL extremism_derived.describe('forum_month_scores', 'One row per forum, month with posts, and factor.');

CREATE OR REPLACE VIEW public.corpus_scores AS
SELECT name AS corpus, factor, posts, mean, sd, share_above_zero, coverage,
    authors, se, author_mean, author_se, sampling_low, sampling_high
FROM extremism_derived.long_cells WHERE level = 'corpus';
CALL extremism_derived.describe('corpus_scores', 'One row per corpus and factor.');

CREATE OR REPLACE VIEW public.corpus_month_scores AS
SELECT name AS corpus, month, factor, posts, mean, sd, share_above_zero, coverage,
    authors, se, author_mean, author_se, sampling_low, sampling_high
FROM extremism_derived.long_cells WHERE level = 'corpus_month';
CALL extremism_derived.describe('corpus_month_scores', 'One row per corpus, month with posts, and factor.');
