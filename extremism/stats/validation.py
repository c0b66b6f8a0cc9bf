"""Whether scores track a label that people gave, and how they treat denial."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from extremism.errors import ExtremismError
from extremism.stats.resampling import cluster_counts, percentile_interval, ratio, weighted_auc

FOLDS = 5
FEWEST_AUTHORS = 10
TRUE_AND_FALSE = {"true": 1.0, "yes": 1.0, "t": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "f": 0.0, "n": 0.0}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}


@dataclass(frozen=True)
class Agreement:
    factor: str
    kind: str
    metric: str
    estimate: float
    ci_low: float
    ci_high: float
    posts: int
    authors: int
    positives: int | None


@dataclass(frozen=True)
class Denial:
    """Mean scores of one factor's statements. At a `denial_share` of 1, denial scores like endorsement."""

    endorsing: float
    denying: float
    quoting: float
    off_topic: float
    denial_above_off_topic: float
    denial_share: float


def code(labels: Sequence[str], positive: str | None = None) -> np.ndarray:
    """Labels as numbers, NaN where missing. Two values, or `positive` and the rest, become 1 and 0."""

    def meaning(label: str) -> float | str:
        word = label.strip().casefold()
        try:
            return (
                np.nan if word in MISSING else TRUE_AND_FALSE[word] if word in TRUE_AND_FALSE else float(word)
            )
        except ValueError:
            return word

    meanings = {label: meaning(label) for label in sorted(set(labels))}
    known = {label: m for label, m in meanings.items() if isinstance(m, str) or np.isfinite(m)}
    words = [label for label, m in known.items() if isinstance(m, str)]
    if positive is not None:
        if meaning(positive) not in known.values():
            raise ExtremismError(
                f"No post has the label {positive!r}. Give --positive one of {_some(list(known))}."
            )
        known = {label: float(m == meaning(positive)) for label, m in known.items()}
    elif words:
        raise ExtremismError(
            f"The label is neither true/false nor a number: it holds {_some(words)}. "
            "Name the value to detect with --positive."
        )
    values = np.array([known.get(label, np.nan) for label in labels], dtype=float)
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 2:
        raise ExtremismError("The label does not vary among the scored posts. Widen the selection.")
    return (values - distinct[0]) / np.ptp(distinct) if len(distinct) == 2 else values


def _some(labels: list[str]) -> str:
    return ", ".join(repr(label[:30]) for label in labels[:5]) + (", ..." if len(labels) > 5 else "")


def weighted_correlation(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's r for each column of `weights`; NaN where either side does not vary."""
    x, y = scores - scores[0], labels - labels[0]
    mx, my, xx, yy, xy = np.array([x, y, x * x, y * y, x * y]) @ weights / weights.sum(axis=0, dtype=float)
    return ratio(xy - mx * my, np.sqrt(((xx - mx**2) * (yy - my**2)).clip(0)))


def against_label(
    labels: np.ndarray,
    factors: Sequence[str],
    scores: np.ndarray,
    words: np.ndarray,
    authors: np.ndarray,
    seed: int,
) -> list[Agreement]:
    """Each factor, all of them together and post length, against labels from `code`.

    An author's posts share a fold and are resampled together.
    """
    labels, scores, words, authors = (
        values[~np.isnan(labels)] for values in (labels, scores, words, authors)
    )
    clusters = np.unique(authors, return_inverse=True)[1]
    binary = len(np.unique(labels)) == 2
    counts = [len(set(clusters[side])) for side in ([labels == 1, labels == 0] if binary else [slice(None)])]
    if min(counts) < FEWEST_AUTHORS:
        found = "{} have it and {} do not".format(*counts) if binary else f"{counts[0]} have it"
        raise ExtremismError(
            f"Too few authors to validate against this label: {found}, and each count must reach "
            f"{FEWEST_AUTHORS}. Label more posts."
        )
    predictors = [(name, "factor", values) for name, values in zip(factors, scores.T, strict=True)]
    combined = _out_of_fold(labels, scores, clusters, binary, seed)
    predictors += [("All factors", "cross-validated", combined), ("Post length", "baseline", np.log(words))]

    measure, rng = weighted_auc if binary else weighted_correlation, np.random.default_rng(seed)

    def measured(weights: np.ndarray) -> np.ndarray:
        return np.array([measure(labels, values, weights) for _, _, values in predictors])

    # Batches keep the table of weights to some tens of megabytes.
    batch = max(1, min(1000, 5_000_000 // len(labels)))
    batches = range(0, 1000 if len(labels) <= 50_000 else 200, batch)
    draws = np.hstack([measured(cluster_counts(clusters.max() + 1, batch, rng)[clusters]) for _ in batches])
    figures = np.column_stack([measured(np.ones((len(labels), 1))), *percentile_interval(draws)])
    metric, positives = ("auc", int(labels.sum())) if binary else ("correlation", None)
    return [
        Agreement(name, kind, metric, estimate, low, high, len(labels), int(clusters.max() + 1), positives)
        for (name, kind, _), (estimate, low, high) in zip(predictors, figures.tolist(), strict=True)
    ]


def _out_of_fold(
    labels: np.ndarray, x: np.ndarray, clusters: np.ndarray, binary: bool, seed: int
) -> np.ndarray:
    folds = list(GroupKFold(FOLDS, shuffle=True, random_state=seed).split(x, groups=clusters))
    if any(np.ptp(labels[train]) == 0 for train, _ in folds):
        raise ExtremismError("The label varies within one fold of authors only. Label more posts.")
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000) if binary else Ridge())
    return cross_val_predict(model, x, labels, cv=folds, method="decision_function" if binary else "predict")


def denial(stances: np.ndarray, scores: np.ndarray) -> Denial:
    endorsing, denying, quoting, off_topic = (
        scores[stances == stance].mean() for stance in ("endorsing", "denying", "quoting", "off-topic")
    )
    gap = denying - off_topic
    return Denial(
        *map(float, (endorsing, denying, quoting, off_topic, gap, ratio(gap, endorsing - off_topic)))
    )
