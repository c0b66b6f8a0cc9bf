"""The section on time: coverage and scores by month."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from extremism.report import plots, words
from extremism.report.parts import Block, Chart, Key, Panel, Section, Table
from extremism.report.profiles import ADJUSTED, INTERVALS, RESEMBLANCE, SCORE, SMALL, without_scores
from extremism.stats.intervals import with_intervals
from extremism.store.reporting import Facts

TABLE_ROWS = 240
Lines = list[tuple[Key, pd.DataFrame]]


def section(facts: Facts) -> Section:
    scores, level = facts.months, facts.levels["corpus_month"]
    if scores.empty:
        return Section("months", "Month by month", [without_scores(facts, level, "date")])
    scores = with_intervals(scores).assign(month=pd.to_datetime(scores.month))
    months = pd.date_range(scores.month.min(), scores.month.max(), freq="MS")
    names = list(scores.groupby("name").posts.sum().sort_values(ascending=False, kind="stable").index)
    keys = plots.keys(names)

    def lines(rows: pd.DataFrame) -> Lines:
        """Per corpus, a row for every month, so that a line breaks where a month is missing."""
        return [
            (key, rows[rows.name == name].set_index("month").reindex(months).reset_index(names="month"))
            for key, name in zip(keys, names, strict=True)
        ]

    data = scores.rename(columns={"name": "corpus"}).assign(month=scores.month.dt.date)
    sizes = scores.drop_duplicates(["name", "month"])
    coverage = Chart(
        "coverage_by_month",
        "Coverage by month",
        "Coverage is the share of the posts that passed the filters which are scored. "
        "A gap is a month with no scored post, or a withheld one.",
        [
            Panel(title, partial(_coverage, lines(sizes), column, months), below=0.32)
            for column, title in (
                ("posts", "Scored posts"),
                ("authors", "Known authors"),
                ("coverage", "Coverage"),
            )
        ],
        data.loc[sizes.index, ["corpus", "month", "posts", "authors", "eligible", "coverage"]],
        keys,
    )
    # The few widest bands may run off the scale, which would otherwise flatten every line.
    span = plots.limits(
        scores.assign(ci_low=scores.ci_low.quantile(0.02), ci_high=scores.ci_high.quantile(0.98)), "mean"
    )
    panels = [
        Panel(str(factor), partial(_scores, lines(rows), span, months), y_label=SCORE, below=0.32)
        for factor, rows in scores.groupby("factor", sort=False)
    ]
    caption = f"Lines are means over posts, and bands {INTERVALS}. {RESEMBLANCE}"
    chart = Chart("scores_by_month", "Scores by month", caption, panels, data, keys)
    block = Block(
        _lead(scores, sizes), notes=_notes(facts, sizes), charts=[coverage, chart], tables=[_numbers(scores)]
    )
    return Section("months", "Month by month", [block])


def _coverage(lines: Lines, column: str, months: pd.DatetimeIndex, axes: Axes) -> None:
    for key, rows in reversed(lines):
        plots.series(rows, "month", column, key, axes, band=False)
    top = max(1, *(rows[column].max() for _, rows in lines))
    plots.vertical_scale((0, 1.08 * top), None, axes)
    plots.month_scale(months, axes)
    if column == "coverage":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))


def _scores(lines: Lines, span: plots.Limits, months: pd.DatetimeIndex, axes: Axes) -> None:
    for key, rows in reversed(lines):
        plots.series(rows, "month", "mean", key, axes)
    plots.vertical_scale(span, 0, axes)
    plots.month_scale(months, axes)


def _lead(scores: pd.DataFrame, sizes: pd.DataFrame) -> str:
    first, last = scores.month.min(), scores.month.max()
    if first == last:
        return (
            f"Only {first:%B %Y} can be shown, with {words.count(sizes.posts.sum(), 'post')}, so no change "
            "can be seen."
        )
    shown = (
        f"{sizes.month.nunique()} months, from {first:%B %Y} to {last:%B %Y}, have enough authors to show."
    )
    groups = scores.groupby(["name", "factor"], sort=False)
    start, end = groups.first(), groups.last()
    wide_start, wide_end = (with_intervals(ends, 2 * len(ends)) for ends in (start, end))
    moves = [wide_end.ci_low - wide_start.ci_high, wide_start.ci_low - wide_end.ci_high]
    gap = pd.concat(moves, axis=1).max(axis=1)[end.month > start.month]
    if gap.empty:
        return f"{shown} No corpus has two of them, so no change can be seen."
    if not (gap > 0).any():
        return f"{shown} No corpus clearly changed between its first and last month, {ADJUSTED}."
    name, factor = clearest = gap.idxmax()
    a, b = start.loc[clearest], end.loc[clearest]
    return (
        f"{shown} Between a corpus's first and last month, {(gap > 0).sum()} of {len(gap)} scores clearly changed, "
        f"{ADJUSTED}. The clearest is {words.name(factor)} in {words.name(name)}, from {a.month:%B %Y} "
        f"({words.estimate(a['mean'], a)}) to {b.month:%B %Y} ({words.estimate(b['mean'], b)})."
    )


def _notes(facts: Facts, sizes: pd.DataFrame) -> list[str]:
    level = facts.levels["corpus_month"]
    notes = ["A change can come from who posts and where, as well as from what the same people write."]
    if undated := facts.counted - level.posts:
        notes.append(f"Left out for having no date: {words.count(undated, 'scored post')}.")
    if withheld := level.cells - level.shown_cells:
        notes.append(
            f"Withheld for having {SMALL}: {withheld:,} of {words.count(level.cells, 'corpus-month')}."
        )
    if len(sizes) < level.shown_cells:
        notes.append(
            f"Only the {sizes.name.nunique()} largest corpora are drawn. The corpus_month_scores view has all."
        )
    return notes


def _numbers(scores: pd.DataFrame) -> Table:
    cells = [rows for _, rows in scores.groupby(["month", "name"], sort=False)]
    rows = []
    for cell in cells[-TABLE_ROWS:]:
        first = cell.iloc[0]
        sizes = [f"{first.posts:,}", words.authors(first.authors), words.share(first.coverage)]
        means = [words.estimate_cell(row.mean, row) for row in cell.itertuples()]
        rows.append([f"{first.month:%Y-%m}", words.name(first["name"]), *sizes, *means])
    columns = ["Month", "Corpus", "Posts", "Authors", "Coverage", *map(words.name, scores.factor.unique())]
    note = (
        f"The latest {TABLE_ROWS} rows. The corpus_month_scores view has all."
        if len(rows) < len(cells)
        else ""
    )
    return Table(
        "corpus_month_scores", "Means and 95% intervals per month", columns, rows, 2, folded=True, note=note
    )
