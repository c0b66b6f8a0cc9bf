-- Small functions that the other files use.

-- Comments on a public view and its columns, given as name, text, name, text...
-- A column that is not listed takes the meaning that it has everywhere, so each is written once.
CREATE PROCEDURE extremism_derived.describe(view_name text, meaning text, VARIADIC columns text[] DEFAULT '{}')
LANGUAGE plpgsql AS $$
DECLARE
    meanings jsonb := jsonb_build_object(
        'post_id', 'The post''s stable internal id.',
        'corpus', 'The collection that the post was loaded into.',
        'forum', 'The forum, subreddit or channel.',
        'author', 'The author''s pseudonym, or name in a study that keeps names.',
        'created_at', 'When the post was written.',
        'month', 'The first day of the month, in UTC.',
        'item_id', 'The questionnaire item.',
        'scale', 'The questionnaire that the item belongs to.',
        'factor', 'The factor''s name in the active model.',
        'model', 'The factor model''s name.',
        'posts', 'Scored posts behind this row.',
        'authors', 'Distinct known authors of those posts.',
        'coverage', 'Those posts as a share of all that passed the filters. Below 1, the figures are estimates.',
        'mean', 'Mean score of the posts: resemblance to the items, not agreement with them.',
        'sd', 'Sample standard deviation of the posts'' scores. NULL for one post.',
        'se', 'Standard error of the mean, clustered by author. A post with no author is its own cluster.',
        'author_mean', 'Mean of the authors'' own means, so that each counts once. Omits posts with no author.',
        'author_se', 'Standard error of author_mean.',
        'share_above_zero', 'Share of the posts that score above the reference mean: the paper''s heuristic.',
        'sampling_low', 'Lower end of the 95% interval for what mean will be once every post is embedded.',
        'sampling_high', 'Upper end of the 95% interval for what mean will be once every post is embedded.'
    ) || jsonb_object(columns);
    column_name text;
BEGIN
    EXECUTE format('COMMENT ON VIEW public.%I IS %L', view_name, meaning);
    FOR column_name IN SELECT attname FROM pg_attribute WHERE attrelid = format('public.%I', view_name)::regclass LOOP
        EXECUTE format('COMMENT ON COLUMN public.%I.%I IS %L', view_name, column_name, meanings ->> column_name);
    END LOOP;
END $$;

CREATE FUNCTION extremism_derived.month_of(moment timestamptz) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN date_trunc('month', moment AT TIME ZONE 'UTC')::date;

-- The 97.5th percentile of Student's t: exact below 3 degrees of freedom, and from there within 0.004
-- by the Cornish-Fisher series (Abramowitz and Stegun 26.7.5).
CREATE FUNCTION extremism_derived.t_975(df double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN df >= 3 THEN 1.959964 + (2.372271 + (2.822499 + (2.555850 + 1.589534 / df) / df) / df) / df
    WHEN df >= 2 THEN 4.302653
    WHEN df >= 1 THEN 12.706205
END;

-- pgvector multiplies only vector by vector.
CREATE FUNCTION extremism_derived.times(value vector, factor double precision) RETURNS vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN factor = 1 THEN value
    WHEN factor <> 1 THEN value * array_fill(factor, ARRAY[vector_dims(value)])::vector
END;
