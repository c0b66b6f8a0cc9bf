"""The cluster bootstrap, and an AUC that takes its weights."""

import numpy as np

CONFIDENCE = 0.95


def cluster_counts(clusters: int, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """How often each cluster is drawn in each resample, as clusters x resamples.

    Indexing the rows by each observation's cluster gives that observation's bootstrap weights.
    """
    counts = np.empty((clusters, resamples), dtype=np.float32)
    for resample in range(resamples):
        counts[:, resample] = np.bincount(rng.integers(clusters, size=clusters), minlength=clusters)
    return counts


def percentile_interval(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval over the last axis. Undefined draws are skipped; NaN where most are undefined."""
    usable = np.isfinite(draws).mean(axis=-1) > 0.5
    tail = (1 - CONFIDENCE) / 2
    low, high = np.nanquantile(np.where(usable[..., None], draws, 0), [tail, 1 - tail], axis=-1)
    return np.where(usable, low, np.nan), np.where(usable, high, np.nan)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Element-wise division that gives NaN, and no warning, where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def weighted_auc(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The chance that a positive outscores a negative, ties counting half. NaN if a class has no weight.

    `weights` has a row per observation. With a column per resample, the result has an AUC per resample.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    positives, negatives = np.flatnonzero(labels), np.flatnonzero(np.logical_not(labels))
    negatives = negatives[np.argsort(scores[negatives], kind="stable")]
    below = np.zeros((len(negatives) + 1, *weights.shape[1:]))
    np.cumsum(weights[negatives], axis=0, dtype=float, out=below[1:])
    beaten = below[np.searchsorted(scores[negatives], scores[positives], "left")]
    beaten += below[np.searchsorted(scores[negatives], scores[positives], "right")]
    positive = weights[positives]
    return ratio((positive * beaten).sum(axis=0) / 2, positive.sum(axis=0, dtype=float) * below[-1])
