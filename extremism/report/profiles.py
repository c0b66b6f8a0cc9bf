"""The sections on corpora and forums: the paper's figure 3, and a heat map."""

from functools import partial

import pandas as pd
from matplotlib.colors import to_hex

from extremism.report import plots, words
from extremism.report.parts import Block, Cell, Chart, Panel, Section, Table
from extremism.stats.intervals import with_intervals
from extremism.store.reporting import Facts, Level

PROFILES, HEAT_ROWS, TABLE_ROWS = 12, 30, 200
ADJUSTED = "allowing for the number of comparisons"
SCORE = "Mean score (SD)"
INTERVALS = "95% intervals, clustered by author where one is known"
RESEMBLANCE = (
    "Scores are resemblance to questionnaire items, in standard deviations (SD) of the model's reference "
    "sample."
)
SMALL = "fewer than five authors (or, with no known author, fewer than 20 posts)"
NOUNS = {"corpus": "corpora", "forum": "forums"}


def corpora(facts: Facts) -> Section:
    level = facts.levels["corpus"]
    if facts.corpora.empty:
        return Section("corpora", "Corpus profiles", [without_scores(facts, level, "corpus")])
    scores = _largest(facts.corpora, TABLE_ROWS)
    block = Block(
        _contrast(scores, "corpus", level.shown_cells),
        notes=[*_left_out(level, "corpus", scores), *_unknown_authors(scores, "corpus")],
        charts=[profiles(scores, "corpus")],
        tables=[_numbers(scores, "corpus")],
    )
    return Section("corpora", "Corpus profiles", [block])


def forums(facts: Facts) -> Section:
    level = facts.levels["forum"]
    if facts.forums.empty:
        return Section("forums", "Forum profiles", [without_scores(facts, level, "forum")])
    scores, largest = _largest(facts.forums, TABLE_ROWS), _largest(facts.forums, HEAT_ROWS)
    chart, table = _heat_map(largest, level)
    block = Block(
        _contrast(largest, "forum", level.shown_cells),
        notes=[*_left_out(level, "forum", scores), *_unknown_authors(largest, "forum")],
        charts=[profiles(scores, "forum"), chart],
        tables=[table, *_leaders(facts.forums, level), _numbers(scores, "forum")],
    )
    return Section("forums", "Forum profiles", [block])


def without_scores(facts: Facts, level: Level, field: str) -> Block:
    """Why there is nothing to show per corpus, forum or date, and the command that would change that."""
    if not facts.eligible:
        return Block("There are no posts to score yet.", command="extremism run FILE")
    if not facts.counted:
        return Block("Embedding has not yet reached a random sample of the posts.", command="extremism embed")
    if not facts.model:
        return Block(
            "No factor model is active, so there are no factor scores.", command="extremism fit --activate"
        )
    if level.cells:
        unit = "month" if field == "date" else field
        return Block(f"Nothing is shown, since every {unit} has {SMALL}.", command="extremism run MORE_POSTS")
    column = "created_at" if field == "date" else field
    return Block(f"No scored post has a {field}.", command=f"extremism run FILE --column {column}=COLUMN")


def profiles(scores: pd.DataFrame, field: str) -> Chart:
    shown = _largest(scores, PROFILES)
    span = plots.limits(shown, "mean")
    panels = [
        Panel(
            str(name),
            partial(plots.profile, rows, span),
            SCORE,
            subtitle=_size(rows.iloc[0]),
            rows=list(rows.factor),
        )
        for name, rows in shown.groupby("name", sort=False)
    ]
    which = f"the {PROFILES} largest {NOUNS[field]}" if len(shown) < len(scores) else f"each {field}"
    caption = f"Bars are means over posts, and whiskers {INTERVALS}. {RESEMBLANCE}"
    return Chart(
        f"{field}_profiles", f"Factor profile of {which}", caption, panels, _data(shown, field), plots.SIGNS
    )


def _largest(scores: pd.DataFrame, most: int) -> pd.DataFrame:
    return with_intervals(scores[scores.name.isin(scores.name.unique()[:most])])


def _data(scores: pd.DataFrame, field: str) -> pd.DataFrame:
    return scores.drop(columns="month").rename(columns={"name": field})


def _size(row: pd.Series) -> str:
    posts = (
        words.count(row.posts, "post") if row.coverage == 1 else f"{row.posts:,} of {row.eligible:,} posts"
    )
    return f"{posts}, {words.count(row.authors, 'known author') if row.authors else 'authors unknown'}"


def _contrast(scores: pd.DataFrame, field: str, among: int) -> str:
    """The widest gap between two groups, judged by the space between their adjusted intervals."""
    groups = scores.name.nunique()
    if groups == 1:
        return _alone(scores, field)
    by_factor = with_intervals(scores, len(scores)).groupby("factor", sort=False)
    gaps = by_factor.ci_low.max() - by_factor.ci_high.min()
    which = f"the {groups} {'largest ' if among > groups else ''}{NOUNS[field]}"
    if not (gaps > 0).any():
        return f"No factor clearly separates {which}, {ADJUSTED}."
    rows = by_factor.get_group(gaps.idxmax())
    high, low = scores.loc[rows.ci_low.idxmax()], scores.loc[rows.ci_high.idxmin()]
    return (
        f"{which.capitalize()} differ most clearly on {words.name(high.factor)}, from {words.name(low['name'])} "
        f"({words.estimate(low['mean'], low)}) to {words.name(high['name'])} "
        f"({words.estimate(high['mean'], high)}). At least two clearly differ on {(gaps > 0).sum()} of "
        f"{words.count(len(gaps), 'factor')}, {ADJUSTED}."
    )


def _alone(scores: pd.DataFrame, field: str) -> str:
    top, wide = scores.loc[scores["mean"].idxmax()], with_intervals(scores, len(scores))
    subject, above, below = f"The {field} {words.name(top['name'])}", wide.ci_low > 0, wide.ci_high < 0
    if not (above | below).any():
        return (
            f"{subject} does not clearly differ from the reference mean on any factor, {ADJUSTED}. "
            "That is to be expected if the model was fitted on these same posts."
        )
    return (
        f"{subject} is clearly above the reference mean on {above.sum()} of {words.count(len(scores), 'factor')} "
        f"and below it on {below.sum()}, {ADJUSTED}. Its highest score is on {words.name(top.factor)} "
        f"({words.estimate(top['mean'], top)})."
    )


def _left_out(level: Level, field: str, scores: pd.DataFrame) -> list[str]:
    notes = []
    if withheld := level.cells - level.shown_cells:
        profile = ", or as one person's profile page" if field == "forum" else ""
        notes.append(
            f"Withheld for having {SMALL}{profile}: {withheld:,} of "
            f"{words.count(level.cells, field, NOUNS[field])}, with "
            f"{words.share(level.posts - level.shown_posts, level.posts)} of the posts."
        )
    if (listed := scores.name.nunique()) < level.shown_cells:
        notes.append(
            f"The page lists the {listed} largest of the {level.shown_cells:,} {NOUNS[field]} that can be "
            f"shown. The {field}_scores view has them all."
        )
    return notes


def _unknown_authors(scores: pd.DataFrame, field: str) -> list[str]:
    if not (unknown := scores[scores.authors == 0].name.nunique()):
        return []
    return [
        f"In {words.count(unknown, field, NOUNS[field])} no author is known. Posts with no author count as "
        "independent, which makes intervals too narrow if a few people wrote many of them."
    ]


def _numbers(scores: pd.DataFrame, field: str) -> Table:
    rows = [
        [words.name(str(name)), f"{group.posts.iloc[0]:,}", words.authors(group.authors.iloc[0])]
        + [words.estimate_cell(row.mean, row) for row in group.itertuples()]
        for name, group in scores.groupby("name", sort=False)
    ]
    columns = [field.capitalize(), "Posts", "Authors", *map(words.name, scores.factor.unique())]
    return Table(f"{field}_scores", f"Means and 95% intervals per {field}", columns, rows, folded=True)


def _leaders(scores: pd.DataFrame, level: Level) -> list[Table]:
    """Among thousands of forums the highest mean is mostly luck, and naming that forum would wrong it."""
    if level.shown_cells < 2:
        return []
    lowest = with_intervals(scores, len(scores)).ci_low
    rows = [
        [
            words.name(row.factor),
            words.name(row.name),
            words.estimate_cell(row.mean, row),
            words.authors(row.authors),
        ]
        if lowest[row.Index] > 0
        else [words.name(row.factor), "(none clearly)", "", ""]
        for row in with_intervals(scores.loc[lowest.groupby(scores.factor, sort=False).idxmax()]).itertuples()
    ]
    note = (
        f"Of {level.shown_cells:,} forums, the one most clearly above the reference mean, {ADJUSTED}. A forum that "
        "argues against a view can resemble it as much as one that holds it."
    )
    columns = ["Factor", "Forum", "Mean, 95% interval", "Authors"]
    return [
        Table(
            "leaders", "The forum that most clearly resembles each factor", columns, rows, words=2, note=note
        )
    ]


def _heat_map(scores: pd.DataFrame, level: Level) -> tuple[Chart, Table]:
    """As a figure for files, and for the page as a table, which scrolls on a phone and breaks in print."""
    means = scores.pivot_table("mean", "name", "factor", sort=False)
    which = f"the {len(means)} largest forums" if len(means) < level.shown_cells else "each forum"
    title, caption = (
        f"Mean score of {which} on each factor",
        f"Red is above the reference mean, blue below. {RESEMBLANCE}",
    )
    if (scores.coverage < 1).any():
        caption += " Not every post is embedded yet."
    width = 2 + 0.76 * means.shape[1]
    panel = Panel("", partial(plots.heat_map, means), rows=list(means.index), width=width, below=0.45)
    rows = [
        [words.name(name), *(Cell(words.score(v), background=to_hex(c)) for v, c in zip(*row, strict=True))]
        for name, *row in zip(means.index, means.to_numpy(), plots.shades(means.to_numpy()), strict=True)
    ]
    return (
        Chart("forum_heat_map", title, caption, [panel], _data(scores, "forum"), on_page=False),
        Table("heat_map", title, ["Forum", *map(words.name, means.columns)], rows, note=caption),
    )
