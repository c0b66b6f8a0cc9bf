"""The sections on the factor model: Horn's analysis, replication, and the paper's table 4."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from msgspec.structs import asdict

from extremism.model import Factor, Model, is_built_in
from extremism.report import plots, words
from extremism.report.drawing import INK, MUTED
from extremism.report.parts import WIDE, Block, Chart, Key, Panel, Section, Table
from extremism.stats.patterns import table4

NO_MODEL = Block("No factor model is active.", command="extremism fit --activate")
PRINTED = "printed loadings"
OBSERVED, THRESHOLD = Key("Eigenvalue", plots.BLUE), Key("Horn's threshold", plots.VERMILION, "none", "--")


def model_section(model: Model | None) -> Section:
    return Section("model", "The factor model", [_scree(model), _replication(model)] if model else [NO_MODEL])


def loadings_section(model: Model | None) -> Section:
    return Section("loadings", "Loadings beside the paper's", [_loadings(model) if model else NO_MODEL])


def described(model: Model) -> str:
    """The model and its reference sample, to stand in a sentence."""
    posts = words.count(model.diagnostics.posts, "post")
    if is_built_in(model.name):
        return (
            f"the built-in model “eleven” (version {model.version}), a reconstruction of the paper's model, "
            f"fitted on {posts} from {len(model.selection.corpora)} corpora "
            f"({', '.join(sorted(model.selection.corpora))})"
        )
    return f"the model “{words.name(model.name)}”, which was fitted on {posts}"


def from_printed(model: Model) -> str:
    """A sentence on the factors that have no loadings of their own, if there are any."""
    names = [words.name(factor.name) for factor in model.factors if factor.scored_by == PRINTED]
    scored = f"{'are' if names[1:] else 'is'} scored from the paper's printed loadings"
    return f"{words.listed(names)} did not replicate, and {scored}." if names else ""


def _scree(model: Model) -> Block:
    found = model.diagnostics
    table = pd.DataFrame(map(asdict, found.eigenvalues))
    table.insert(0, "position", table.index + 1)
    shown = table.head(max(20, len(model.factors) + 5, found.horn_factors + 5))
    chart = Chart(
        "scree",
        "Scree plot",
        "Horn's threshold is the 95th percentile of each eigenvalue among uncorrelated items, with as many "
        "posts. It comes from the model's reference sample.",
        [Panel("", partial(_eigenvalues, shown), "Rank", "Eigenvalue (log scale)", width=WIDE)],
        table,
        [OBSERVED, THRESHOLD],
    )
    lead = (
        f"Horn's parallel analysis supports {words.count(found.horn_factors, 'factor')}, and the model has "
        f"{len(model.factors)}. The first eigenvalue holds {found.first_factor_share:.0%} of the variance "
        f"of its {len(model.items)} items, and KMO is {words.number(found.kmo)}."
    )
    return Block(
        lead, "How many factors", notes=[words.name(text, 1000) for text in found.warnings], charts=[chart]
    )


def _eigenvalues(table: pd.DataFrame, axes: Axes) -> None:
    axes.plot(table.position, table.eigenvalue, **OBSERVED.look)
    axes.plot(table.position, table.threshold, **THRESHOLD.look)
    axes.set_yscale("log", subs=[])
    low, high = axes.get_ylim()
    ticks = [tick for power in range(-3, 3) for step in (1, 3) if low <= (tick := step * 10**power) <= high]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    axes.grid(axis="y")


def _replication(model: Model) -> Block:
    threshold, heading = model.diagnostics.naming_threshold, "Which factors replicate"
    if threshold is None:
        return Block(
            "The model shares no item with the paper's Table 4, so no factor can replicate it.", heading
        )
    columns = ["name", "paper_factor", "congruence", "replicates", "scored_by", "stability"]
    table = pd.DataFrame(map(asdict, model.factors))[columns].astype(
        {"congruence": float, "stability": float}
    )
    found = set(table.paper_factor[table.replicates])
    missing = [name for name in table4().names if name not in found]
    stable = ", and they are stable over splits by author" if is_built_in(model.name) else ""
    lead = (
        f"Of the paper's 11 factors, {len(found)} reappear in the model's sample: their congruence with "
        f"Table 4 exceeds {words.number(threshold)}, which shuffled items reach once in 100 tries{stable}. "
        "That is better than chance, and does not make them the same factors. "
        f"{f'Not found: {words.listed(missing)}.' if missing else ''}"
    )
    chart = Chart(
        "replication",
        "Congruence with the paper's Table 4",
        "Tucker's congruence under a free rotation, with unprinted loadings counted as 0. The dashed line "
        "is the 99th percentile of the best that shuffled items reach.",
        [Panel("", partial(_congruences, table, threshold), rows=list(table.name), below=0.1, width=WIDE)],
        table.rename(columns={"name": "factor"}).assign(threshold=threshold),
        [Key("Replicates", plots.BLUE, "s", "none"), Key("Does not", plots.ORANGE, "s", "none")],
    )
    rows = [
        [
            _with_topic(factor, model),
            _verdict(factor),
            factor.scored_by,
            words.number(factor.congruence),
            words.number(factor.stability),
        ]
        for factor in model.factors
    ]
    titles = ["Factor", "Replicates", "Scored by", "Congruence", "Stability"]
    note = (
        "Stability is the mean congruence between fits on two halves of the authors. Under 0.85 is unstable."
    )
    numbers = Table("factors", "How far to trust each factor", titles, rows, words=3, note=note)
    return Block(lead.strip(), heading, charts=[chart], tables=[numbers])


def _with_topic(factor: Factor, model: Model) -> str:
    """A factor's name and, if it is none of the paper's, the scales of its top items."""
    if factor.name == factor.paper_factor:
        return words.name(factor.name)
    scales = dict.fromkeys(item.scale for item in model.items if item.item_id in factor.top_items)
    return words.name(f"{factor.name} (top items: {'; '.join(scales)})", 300)


def _verdict(factor: Factor) -> str:
    if not factor.replicates:
        return "no"
    return "yes" if factor.name == factor.paper_factor else f"yes, as {factor.paper_factor}"


def _congruences(table: pd.DataFrame, threshold: float, axes: Axes) -> None:
    colours = list(np.where(table.replicates, plots.BLUE, plots.ORANGE))
    axes.axvline(threshold, color=INK, linestyle="--", linewidth=0.8)
    plots.bars(list(table.congruence.fillna(0)), colours, [""] * len(table), axes)
    for row, value in enumerate(table.congruence):
        axes.text(1.17, row, words.number(value), ha="right", va="center_baseline")
    axes.set_xlim(0, 1.17)


def _loadings(model: Model) -> Block:
    table = _beside_printed(model)
    if (both := table.dropna(subset="loading")).empty:
        return Block(
            "None of the model's factors replicates one of the paper's, so no loadings can be compared."
        )
    error = (both.loading - both.printed).abs().mean()
    lead = (
        f"For the {words.count(both.factor.nunique(), 'factor')} that replicated, the paper prints "
        f"{words.count(len(both), 'loading')}. The model's differ from them by {words.number(error)} on "
        f"average, and {(both.loading * both.printed > 0).sum()} have the same sign. The paper prints only "
        "its large loadings, so the others cannot be checked."
    )
    chart = Chart(
        "loadings",
        "The model's loadings against the paper's Table 4",
        "A dot per printed loading, with reverse-keyed items negated. On the diagonal, the two are equal.",
        [Panel("", partial(_scatter, both), "Printed loading", "Model's loading", width=WIDE)],
        table,
    )
    rows = [
        [
            words.name(row.factor),
            row.item_id,
            words.name(row.text, 300),
            words.number(row.printed),
            words.number(row.loading),
        ]
        for row in table.itertuples()
    ]
    note = "A factor that is scored from the printed loadings has none of its own."
    numbers = Table(
        "loadings",
        "Every loading, with its questionnaire item (some items are offensive)",
        ["Factor", "Item", "Wording", "Printed", "Model"],
        rows,
        words=3,
        folded=True,
        note=note if len(both) < len(table) else "",
    )
    return Block(lead, charts=[chart], tables=[numbers])


def _beside_printed(model: Model) -> pd.DataFrame:
    """A row per printed loading of each factor that stands for one of the paper's."""
    paper = table4()
    printed = paper.on([item.item for item in model.items])[: len(model.items)]
    rows = [
        (factor.name, item.item_id, item.text, value, np.nan if factor.scored_by == PRINTED else loading)
        for factor in model.factors
        if factor.paper_factor in paper.names and (factor.replicates or factor.scored_by == PRINTED)
        for item, loading, value in zip(
            model.items, factor.loadings, printed[:, paper.names.index(factor.paper_factor)], strict=True
        )
        if value
    ]
    return pd.DataFrame(rows, columns=["factor", "item_id", "text", "printed", "loading"])


def _scatter(table: pd.DataFrame, axes: Axes) -> None:
    axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.7)
    axes.scatter(table.printed, table.loading, s=10, color=plots.BLUE, alpha=0.7, linewidths=0)
    plots.vertical_scale(None, None, axes)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
