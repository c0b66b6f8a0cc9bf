"""The sections on stored analyses: the paper's figures 4, 5 and 6."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from extremism.analysis.trajectory import MEAN as OVERALL
from extremism.report import plots, words
from extremism.report.drawing import MUTED
from extremism.report.parts import WIDE, Block, Chart, Key, Panel, Section, Table
from extremism.report.profiles import RESEMBLANCE, SCORE, SMALL
from extremism.store.reporting import Analysis, Facts

COHORTS = {
    "joiners": Key("Joiners", plots.VERMILION, "none"),
    "controls": Key("Controls", plots.BLUE, "none", "--"),
}
FEATURES = {
    "factors": Key("Factor scores", plots.VERMILION, "s"),
    "activity": Key("Baseline: activity", plots.BLUE, "o", "--"),
    "forums": Key("Baseline: earlier forums", plots.GREEN, "^", "--"),
    "items": Key("Item scores", plots.PURPLE, "D"),
    "embedding": Key("Embedding", plots.ORANGE, "v"),
}
HEADINGS = {"compare": "By", "trajectory": "Joining", "forecast": "Joining"}
PAPER_PROTOCOL = {
    "compare": "it treats posts as independent, so its intervals and p-values are too small",
    "trajectory": "controls are unmatched, and one curve runs through the joining date",
    "forecast": "controls are unmatched, so the forecast can learn the era and not the language",
}


def comparisons(facts: Facts) -> Section:
    blocks = _blocks(facts, "compare", "comparison", "--by forum A B", _comparison)
    return Section("comparisons", "Group comparisons", blocks)


def trajectories(facts: Facts) -> Section:
    blocks = _blocks(facts, "trajectory", "trajectory", "--target FORUM", _trajectory)
    return Section("trajectories", "Scores around joining a forum", blocks)


def forecasts(facts: Facts) -> Section:
    return Section(
        "forecasts",
        "Forecasts of joining",
        _blocks(facts, "forecast", "forecast", "--target FORUM", _forecast),
    )


def _blocks(
    facts: Facts, kind: str, noun: str, options: str, build: Callable[[Analysis], Block]
) -> list[Block]:
    stored = [analysis for analysis in facts.analyses if analysis.kind == kind]
    blocks = [_qualified(build(analysis), analysis) for analysis in stored if analysis.tables]
    reasons = {
        "computed with a model that is not the active one": [a for a in stored if not a.same_model],
        f"withheld, as a side is one person's page or has {SMALL}": [
            a for a in stored if a.same_model and not a.reportable
        ],
        "older than those shown": [a for a in stored if a.same_model and a.reportable and not a.tables],
    }
    left_out = [f"{len(found)} {reason}" for reason, found in reasons.items() if found]
    command = f"extremism {kind} {options}"
    if not stored:
        return [Block(f"No {noun} has been run.", command=command)]
    if left_out:
        blocks.append(
            Block(f"Stored results left out: {'; '.join(left_out)}.", command="" if blocks else command)
        )
    return blocks


def _qualified(block: Block, analysis: Analysis) -> Block:
    """The block with its notes and warnings. A figure carries the warnings too, since it travels alone."""
    warnings = [words.outdated(analysis.created_at, analysis.kind)] if analysis.outdated else []
    if analysis.protocol == "paper":
        warnings.append(f"This follows the paper's protocol: {PAPER_PROTOCOL[analysis.kind]}.")
    charts = [
        replace(
            chart,
            name=f"{chart.name}_{analysis.analysis_id}",
            caption=" ".join([chart.caption, *warnings]),
            data=chart.data.assign(outdated=analysis.outdated),
        )
        for chart in block.charts
    ]
    tables = [replace(table, name=f"{table.name}_{analysis.analysis_id}") for table in block.tables]
    notes = [words.name(note, 1000) for note in analysis.notes]
    return replace(
        block,
        heading=f"{HEADINGS[analysis.kind]} {words.name(analysis.label, 200)}",
        warnings=warnings,
        notes=notes,
        charts=charts,
        tables=tables,
    )


def _comparison(analysis: Analysis) -> Block:
    table = analysis.tables["differences"]
    clear, first = table.p_adjusted < 0.05, table.iloc[0]
    pool = table[clear] if clear.any() else table
    top = pool.loc[pool.difference.abs().idxmax()]
    largest = f"{words.name(top.factor)} ({words.estimate(top.difference, top)})"
    if table.p_adjusted.isna().all():
        lead = (
            f"With {first.units_a:,} and {words.count(first.units_b, first.unit)}, the groups are too few to "
            f"test. The largest difference, which may be chance, is on {largest}."
        )
    elif clear.any():
        lead = (
            f"The groups differ on {clear.sum()} of {words.count(len(table), 'factor')} (p < 0.05 after "
            f"Holm's adjustment), most on {largest}."
        )
    else:
        lead = (
            f"No factor differs at p < 0.05 after Holm's adjustment. The largest difference is on {largest}."
        )
    draw = partial(plots.estimates, table, "difference", clear, plots.limits(table, "difference"), 0)
    sizes = f"{first.units_a:,} against {words.count(first.units_b, first.unit)}"
    chart = Chart(
        "comparison",
        f"Difference in mean score by {words.name(analysis.label)}",
        "Whiskers are 95% intervals, not adjusted. A filled dot has p < 0.05 after Holm's adjustment. "
        f"{RESEMBLANCE}",
        [Panel("", draw, "Difference (SD)", subtitle=sizes, rows=list(table.factor), width=WIDE)],
        table,
    )
    rows = [
        [
            words.name(row.factor),
            words.score(row.mean_a),
            words.score(row.mean_b),
            words.estimate_cell(row.difference, row),
            words.score(row.effect_size),
            words.p_value(row.p_adjusted),
        ]
        for row in table.itertuples()
    ]
    columns = [
        "Factor",
        "First group",
        "Second group",
        "Difference, 95% interval",
        "Effect size",
        "Adjusted p",
    ]
    return Block(
        lead,
        charts=[chart],
        tables=[Table("comparison", "Means and differences", columns, rows, folded=True)],
    )


def _trajectory(analysis: Analysis) -> Block:
    curves, changes = analysis.tables["curves"], analysis.tables["change"]
    # A count under five is itself a small cell.
    curves = curves.assign(authors=curves.authors.where(curves["mean"].notna()))
    overall = changes[changes.factor == OVERALL].iloc[0]
    if pd.isna(overall.difference):
        lead = (
            "Too few joiners or controls have posts both before and after joining to compare their changes."
        )
    else:
        factors = changes[changes.factor != OVERALL]
        lead = (
            "From before to after joining, the mean of the factors changed by "
            f"{words.score(overall.joiners_change)} among {words.count(overall.joiners, 'joiner')} and "
            f"{words.score(overall.controls_change)} among {words.count(overall.controls, 'control')}: "
            f"{'a clear' if overall.ci_low * overall.ci_high > 0 else 'no clear'} difference "
            f"({words.estimate(overall.difference, overall)}). The interval excludes zero for "
            f"{(factors.ci_low * factors.ci_high > 0).sum()} of {words.count(len(factors), 'factor')}, not "
            "adjusted for their number."
        )
    span, split = plots.limits(curves, "smoothed"), analysis.protocol != "paper"
    by_factor = dict(list(curves.groupby("factor", sort=False)))
    panels = [
        Panel(factor, partial(_curves, by_factor[factor], span, split), "Months since joining", SCORE)
        for factor in sorted(by_factor, key=lambda factor: factor != OVERALL)
    ]
    panels.insert(
        1, Panel("Authors with a scored post", partial(_authors, by_factor[OVERALL]), "Months since joining")
    )
    caption = (
        "LOESS curves of authors' monthly means, with 95% bands from resampling authors. Months with fewer "
        "than five authors are left out. A curve is least certain at its ends, where it often bends by "
        f"chance. A change at joining may be the new forum's topic, and shows no cause. {RESEMBLANCE}"
    )
    title = f"Scores around joining {words.name(analysis.label)}"
    rows = [
        [
            words.name(row.factor),
            words.score(row.joiners_change),
            words.score(row.controls_change),
            words.estimate_cell(row.difference, row),
        ]
        for row in changes.itertuples()
    ]
    columns = ["Factor", "Joiners", "Controls", "Difference, 95% interval"]
    return Block(
        lead,
        charts=[Chart("trajectory", title, caption, panels, curves, list(COHORTS.values()))],
        tables=[Table("trajectory", "Change from before to after joining", columns, rows, folded=True)],
    )


def _curves(curves: pd.DataFrame, span: plots.Limits, split: bool, axes: Axes) -> None:
    for (cohort, _), rows in curves.groupby([curves.cohort, (curves.month >= 0) & split]):
        plots.series(rows, "month", "smoothed", COHORTS[cohort], axes)
    plots.vertical_scale(span, 0, axes)
    _joining_scale(curves, axes)


def _authors(curves: pd.DataFrame, axes: Axes) -> None:
    for cohort, rows in curves.groupby("cohort"):
        plots.series(rows, "month", "authors", COHORTS[str(cohort)], axes, band=False)
    plots.vertical_scale((0, 1.08 * curves.authors.fillna(5).max()), None, axes)
    _joining_scale(curves, axes)


def _joining_scale(curves: pd.DataFrame, axes: Axes) -> None:
    axes.axvline(-0.5, color=MUTED, linewidth=0.7, linestyle=":")
    axes.set_xlim(curves.month.min() - 0.5, curves.month.max() + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 6, 10], integer=True))


def _forecast(analysis: Analysis) -> Block:
    table = analysis.tables["auc"]
    sets = dict(list(table.groupby("features", sort=False)))
    chart = Chart(
        "forecast",
        f"Forecast of joining {words.name(analysis.label)}",
        "AUC is the chance that a joiner outscores a control, in authors held out from fitting; 0.5 is "
        "chance. Bands are 95% intervals. This evaluates a forecast, and assesses no person.",
        [Panel("", partial(_auc, table), "Months before joining", "AUC", width=WIDE)],
        table,
        [FEATURES[name] for name in sets],
    )
    rows = [
        [
            str(months),
            *(words.estimate_cell(row.auc, row, signed=False) for row in horizon.itertuples()),
            f"{horizon.cases.iloc[0]:,}",
            f"{horizon.controls.iloc[0]:,}",
        ]
        for months, horizon in table.groupby("months_before", sort=False)
    ]
    columns = ["Months before", *(FEATURES[name].label for name in sets), "Joiners", "Controls"]
    numbers = Table("forecast", "AUC and 95% interval by horizon", columns, rows, folded=True)
    return Block(_forecast_lead(table.dropna(subset="auc")), charts=[chart], tables=[numbers])


def _forecast_lead(table: pd.DataFrame) -> str:
    factors = table[table.features == "factors"]
    if factors.empty:
        return "No horizon has enough joiners and controls to test."
    own = factors.loc[factors.months_before.idxmin()]
    when = (
        f"{words.count(own.months_before, 'month')} before joining"
        if own.months_before
        else "Just before joining"
    )
    verdict = "better than chance" if own.ci_low > 0.5 else "not clearly better than chance"
    lead = (
        f"{when}, factor scores tell {words.count(own.cases, 'joiner')} from "
        f"{words.count(own.controls, 'control')} with AUC {words.number(own.auc)} (95% interval "
        f"{words.interval(own, signed=False)}), which is {verdict}."
    )
    baselines = table[
        table.features.isin(["activity", "forums"]) & (table.months_before == own.months_before)
    ]
    if baselines.empty:
        return lead
    best = baselines.loc[baselines.auc.idxmax()]
    against = (
        "clearly lower"
        if best.ci_high < own.ci_low
        else "clearly higher"
        if best.ci_low > own.ci_high
        else "and the two intervals overlap"
    )
    return (
        f"{lead} The better baseline, which reads no text, reaches {words.number(best.auc)} "
        f"({words.interval(best, signed=False)}), {against}."
    )


def _auc(table: pd.DataFrame, axes: Axes) -> None:
    for name, rows in table.groupby("features", sort=False):
        plots.series(rows, "months_before", "auc", FEATURES[str(name)], axes)
    low, high = plots.limits(table, "auc", including=0.5)
    plots.vertical_scale((max(0, min(low, 0.4)), min(1.01, max(high, 0.7))), 0.5, axes)
    axes.invert_xaxis()
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
