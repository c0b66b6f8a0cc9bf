-- The materialized aggregates. They are tables that a refresh refills in one transaction, so readers never wait.

-- One row per author, forum or corpus, overall and per month. Arrays have one element per factor.
CREATE TABLE extremism_derived.cells (
    level text NOT NULL,  -- author, forum or corpus, with _month where month is set
    name text NOT NULL,
    month date,
    posts bigint NOT NULL,
    authors bigint NOT NULL,
    coverage double precision NOT NULL,
    mean double precision[] NOT NULL,
    sd double precision[],
    share_above_zero real[] NOT NULL,
    se double precision[],
    author_mean double precision[],
    author_se double precision[],
    sampling_margin double precision[]
);
CREATE INDEX ON extremism_derived.cells (level, name);

-- One row per corpus, forum and month, NULLs included. Weighted by `weight`, these add up to any coarser mean.
CREATE TABLE extremism_derived.item_cells (
    corpus text NOT NULL,
    forum text,
    month date,
    eligible bigint NOT NULL,  -- posts that passed the filters
    posts bigint NOT NULL,
    weight double precision,
    means real[]  -- by item position
);
CREATE INDEX ON extremism_derived.item_cells (forum);

-- The cells, a row per factor.
CREATE VIEW extremism_derived.long_cells AS
SELECT
    cell.level, cell.name, cell.month, factor.position, factor.factor, cell.posts, cell.authors, cell.coverage,
    cell.mean[factor.position] AS mean,
    cell.sd[factor.position] AS sd,
    cell.share_above_zero[factor.position] AS share_above_zero,
    cell.se[factor.position] AS se,
    cell.author_mean[factor.position] AS author_mean,
    cell.author_se[factor.position] AS author_se,
    cell.mean[factor.position] - cell.sampling_margin[factor.position] AS sampling_low,
    cell.mean[factor.position] + cell.sampling_margin[factor.position] AS sampling_high
FROM extremism_derived.cells AS cell
CROSS JOIN extremism_data.model_factors AS factor
WHERE factor.model_id = (SELECT model_id FROM extremism_data.models WHERE active);
