"""forecast: how well a cohort's earlier posts predict joining."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import psycopg
from tqdm import tqdm

from extremism.analysis import joining
from extremism.analysis.outcome import Outcome, fingerprint
from extremism.errors import ExtremismError
from extremism.stats.calibration import calibration, precision_at
from extremism.stats.cohort import PAPER_HISTORY_MONTHS, Cohort
from extremism.stats.features import Features, History
from extremism.stats.forecast import MIN_CASES, Evaluation, MatchedEvaluator, evaluate_as_paper
from extremism.store import histories

Evaluate = Callable[[str, np.ndarray], Evaluation | None]
BASELINES = ("activity", "forums")


@dataclass(frozen=True)
class Options:
    months: int
    features: list[str]
    holdout_from: datetime | None
    permutations: int
    base_rate: float
    keep_predictions: bool


def run(conn: psycopg.Connection, factors: list[str], design: joining.Design, options: Options) -> Outcome:
    found, targets = joining.read(conn, design)
    cohort = joining.choose(found.activity, targets, design, MIN_CASES)
    evaluate = _as_paper(cohort, design.seed) if design.paper else _as_matched(cohort, design.seed, options)
    history = History(found.activity, cohort, options.months, PAPER_HISTORY_MONTHS if design.paper else None)
    item_means = joining.cell_means(conn, history.cells)
    means = histories.factor_means(conn, item_means)
    feature_sets = {"factors": history.scores(means, factors)}
    if "items" in options.features:
        items = histories.current_items(conn)
        feature_sets["items"] = history.scores(item_means[:, list(items.values())], list(items))
    if "embedding" in options.features:
        vectors = joining.cell_means(conn, history.cells, "embeddings")
        feature_sets["embedding"] = history.scores(vectors, list(map(str, range(vectors.shape[1]))))
    feature_sets |= {"activity": history.activity(), "forums": history.forums(found.forums)}
    authors = found.authors if options.keep_predictions else None
    tables = _tables(cohort, feature_sets, evaluate, options.base_rate, authors)

    notes = [joining.funnel(cohort, design)]
    if design.paper:
        notes.append(
            "The paper's controls are unmatched, so the model can learn the era; its sample changes with the "
            "horizon; and five folds make a rough interval. Its 12-month history holds no post at 12 months."
        )
    else:
        notes.append(
            "Controls are matched on month and earlier activity, which weakens the activity baseline."
        )
    posts = history.posts
    return Outcome(
        ", ".join(design.target),
        asdict(design) | asdict(options),
        fingerprint(
            [cohort.joined, cohort.case, posts.time, posts.words, posts.forum, means.astype(np.float32)]
        ),
        [*notes, _precision_note(tables["precision"])],
        tables,
    )


def _as_paper(cohort: Cohort, seed: int) -> Evaluate:
    def evaluate(name: str, values: np.ndarray) -> Evaluation | None:
        enough = np.bincount(cohort.case[np.isfinite(values[:, 0])], minlength=2).min() >= MIN_CASES
        return evaluate_as_paper(values, cohort.case, seed) if enough else None

    return evaluate


def _as_matched(cohort: Cohort, seed: int, options: Options) -> Evaluate:
    test = None
    if start := options.holdout_from:
        later = cohort.joined[cohort.case] >= pd.Timestamp(start).to_datetime64()
        if min(later.sum(), (~later).sum()) < MIN_CASES:
            raise ExtremismError(
                f"{(~later).sum():,} cases joined before {start:%Y-%m-%d} and {later.sum():,} from then on, but each "
                f"side needs {MIN_CASES}. Half had joined by "
                f"{np.sort(cohort.joined[cohort.case])[cohort.cases // 2].item():%Y-%m-%d}: try that date."
            )
        test = later[cohort.matched_set]
    evaluator = MatchedEvaluator(cohort, seed, test)
    return lambda name, values: evaluator.evaluate(values, 0 if name in BASELINES else options.permutations)


def _tables(
    cohort: Cohort,
    feature_sets: Mapping[str, Iterable[Features]],
    evaluate: Evaluate,
    base_rate: float,
    authors: list[str] | None,
) -> dict[str, pd.DataFrame]:
    """Evaluate every feature set at every horizon. With `authors`, the predictions are a table too."""
    parts: dict[str, list[dict[str, Any]]] = defaultdict(list)
    horizons = zip(*feature_sets.values(), strict=True)
    for horizon in tqdm(horizons, "Forecasting", unit=" horizons", leave=False, disable=None, delay=3):
        # Every feature set is judged on the members who have a scored post by this horizon.
        present = np.isfinite(horizon[0].values[:, 0])
        for name, features in zip(feature_sets, horizon, strict=True):
            values = features.values if features.terms else np.zeros((len(present), 1))
            result = evaluate(name, np.where(present[:, None], values, np.nan))
            key = {"months_before": features.months_before, "features": name}
            tested = result.fold >= 0 if result else present
            counts = {"cases": cohort.case[tested].sum(), "controls": (~cohort.case[tested]).sum()}
            measures = ("auc", "ci_low", "ci_high", "null_auc", "p_value")
            parts["auc"].append(
                key | counts | {field: [getattr(result, field, np.nan)] for field in measures}
            )
            if result:
                for show, columns in _details(cohort, result, name, features.terms, base_rate, authors):
                    parts[show].append(key | columns)
    return {show: _stack(rows) for show, rows in parts.items()}


def _precision_note(table: pd.DataFrame) -> str:
    row = table.query("features == 'factors' and months_before == 0 and target_recall == 0.5").iloc[0]
    return (
        f"If {100 * row.base_rate:g}% of authors join, a threshold on the factors that catches {row.recall:.0%} "
        f"of joiners just before they join is right about {row.precision:.2%} of those it flags. "
        "This evaluates a forecast; it does not assess any person."
    )


def _details(
    cohort: Cohort,
    result: Evaluation,
    name: str,
    terms: list[str],
    base_rate: float,
    authors: list[str] | None,
) -> Iterable[tuple[str, dict[str, Any]]]:
    tested = result.fold >= 0
    case, probability, weight = cohort.case[tested], result.probability[tested], cohort.weight[tested]
    yield "calibration", asdict(calibration(case, probability, weight))
    yield "precision", {"base_rate": base_rate} | asdict(precision_at(base_rate, case, probability, weight))
    # An embedding's dimensions mean nothing one by one.
    if terms and name != "embedding":
        slopes = result.coefficients
        spread = {"fold_low": slopes.min(axis=0), "fold_high": slopes.max(axis=0)}
        yield "coefficients", {"term": terms, "coefficient": slopes.mean(axis=0)} | spread
    if authors:
        who = {"author": [authors[code] for code in cohort.author[tested]], "joined": case}
        design = {"matched_set": cohort.matched_set[tested], "weight": weight, "fold": result.fold[tested]}
        yield "predictions", who | design | {"probability": probability}


def _stack(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Blocks of columns as one table. A scalar is repeated down its block."""
    blocks = [np.broadcast_arrays(*block.values()) for block in rows]
    return pd.DataFrame(dict(zip(rows[0], map(np.concatenate, zip(*blocks, strict=True)), strict=True)))
