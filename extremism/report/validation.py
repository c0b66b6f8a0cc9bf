"""The section on validation: scores against labels, and against statements that deny."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from extremism.report import plots, words
from extremism.report.drawing import FAINT
from extremism.report.parts import WIDE, Block, Chart, Key, Panel, Section, Table
from extremism.store.reporting import MOST_ANALYSES, Facts

STANCES = {
    "endorsing": Key("Endorsing", plots.VERMILION, "s", "none"),
    "denying": Key("Denying", plots.BLUE, "o", "none"),
    "quoting": Key("Quoting", plots.GREEN, "^", "none"),
    "off_topic": Key("Off topic", plots.ORANGE, "D", "none"),
}
LABELS, DENIAL = "Against labels", "Against denial"


def section(facts: Facts) -> Section:
    newest = facts.validations.sort_values("created_at", ascending=False, kind="stable")
    runs = [rows for _, rows in newest.groupby(["label", "selection"], sort=False)]
    blocks = [_against_label(rows, number) for number, rows in enumerate(runs[:MOST_ANALYSES], 1)]
    if len(runs) > MOST_ANALYSES:
        blocks.append(Block(f"The validations view has {len(runs) - MOST_ANALYSES} older results."))
    if not runs:
        lead = "Scores have not been checked against any label in this study."
        blocks.append(Block(lead, LABELS, command="extremism validate --label COLUMN"))
    return Section("validation", "Validation", [*blocks, _denial(facts.denial)])


def _against_label(table: pd.DataFrame, number: int) -> Block:
    table = table.astype(dict.fromkeys(["estimate", "ci_low", "ci_high"], float))
    together, length = (table[table.kind == kind].iloc[0] for kind in ("cross-validated", "baseline"))
    metric, null = ("AUC", 0.5) if together.metric == "auc" else ("correlation", 0)
    label, selection = words.name(together.label), words.name(together.selection, 200)
    verdict = "better than chance" if together.ci_low > null else "not clearly better than chance"
    lead = (
        f"On {words.count(together.posts, 'post')}, all factors together track the label with a "
        f"cross-validated {metric} of {words.number(together.estimate)} (95% interval "
        f"{words.interval(together, signed=False)}), which is {verdict}. Post length alone gives "
        f"{words.number(length.estimate)} ({words.interval(length, signed=False)})."
    )
    warnings = [words.outdated(together.created_at, "validate")] if together.outdated else []
    clear = (table.ci_low > null) | (table.ci_high < null)
    draw = partial(plots.estimates, table, "estimate", clear, plots.limits(table, "estimate", null), null)
    caption = f"Whiskers are 95% intervals from resampling authors. A filled dot's interval excludes chance, {null}."
    chart = Chart(
        f"validation_{number}",
        f"How well scores track “{label}”",
        " ".join([caption, *warnings]),
        [Panel("", draw, metric[0].upper() + metric[1:], rows=list(table.factor), width=WIDE)],
        table.drop(columns="created_at").assign(label=label, selection=selection),
    )
    rows = [
        [words.name(row.factor), words.estimate_cell(row.estimate, row, signed=False)]
        for row in table.itertuples()
    ]
    numbers = Table(
        chart.name, f"Each predictor's {metric}", ["Predictor", "Estimate, 95% interval"], rows, folded=True
    )
    return Block(
        lead, f"Against the label “{label}” ({selection})", warnings, charts=[chart], tables=[numbers]
    )


def _denial(table: pd.DataFrame) -> Block:
    if table.empty:
        return Block(
            "How the model scores a denial has not been checked in this study.",
            DENIAL,
            command="extremism validate",
        )
    lead = (
        "Statements that deny an attitude score above off-topic text on "
        f"{(table.denial_above_off_topic > 0).sum()} of {words.count(len(table), 'factor')}, with a median "
        f"gap of {words.score(table.denial_above_off_topic.median())} SD; for statements that endorse it "
        f"the gap is {words.score((table.endorsing - table.off_topic).median())}. If scores measured "
        "agreement, denial would have no such lead. The statements are few and model-written, so read the "
        "sizes as rough."
    )
    chart = Chart(
        "denial",
        "Scores of statements that endorse, deny or quote an attitude",
        "Means over model-written statements, in standard deviations (SD) of the model's reference sample.",
        [Panel("", partial(_stances, table), "Mean score (SD)", rows=list(table.factor), width=WIDE)],
        table,
        list(STANCES.values()),
    )
    rows = [
        [words.name(row.factor), *(words.score(getattr(row, stance)) for stance in STANCES)]
        for row in table.itertuples()
    ]
    numbers = Table(
        "denial",
        "Mean scores of the statements",
        ["Factor", *(key.label for key in STANCES.values())],
        rows,
        folded=True,
    )
    return Block(lead, DENIAL, charts=[chart], tables=[numbers])


def _stances(table: pd.DataFrame, axes: Axes) -> None:
    rows, means = range(len(table)), table[list(STANCES)]
    axes.hlines(rows, means.min(axis=1), means.max(axis=1), color=FAINT)
    for stance, key in STANCES.items():
        axes.plot(table[stance], rows, markersize=4.5, **key.look)
    axes.grid(axis="x")
