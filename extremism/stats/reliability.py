"""Alpha and omega of a scale, beside those of items drawn at random."""

from dataclasses import dataclass

import numpy as np

from extremism.stats.moments import correlation

RANDOM_SETS = 200


@dataclass(frozen=True)
class Reliability:
    """A coefficient, with the mean and 95th percentile of random item sets of the same size."""

    value: float
    random_mean: float
    random_high: float


def alpha(covariances: np.ndarray) -> np.ndarray:
    """Cronbach's alpha (psych's `raw_alpha`) of each covariance matrix in a stack."""
    items = covariances.shape[-1]
    return items / (items - 1) * (1 - np.trace(covariances, axis1=1, axis2=2) / covariances.sum(axis=(1, 2)))


def omega(covariances: np.ndarray) -> np.ndarray:
    """McDonald's omega total, from a one-factor minres fit, of each covariance matrix in a stack.

    The fits run together by Harman and Jones's method, which solves for one item's loading at a time.
    """
    r = correlation(covariances)
    items = r.shape[-1]
    values, vectors = np.linalg.eigh(r)
    loadings = vectors[:, :, -1] * np.sqrt(values[:, -1:])
    for _ in range(200):
        before = loadings.copy()
        for item in range(items):
            loadings[:, item] = 0
            best = (r[:, item] * loadings).sum(axis=1) / (loadings**2).sum(axis=1).clip(1e-12)
            loadings[:, item] = best.clip(-1, 1)
        if np.abs(loadings - before).max() < 1e-6:
            break
    return 1 - (1 - loadings**2).sum(axis=1) / r.sum(axis=(1, 2))


def reliability(
    covariance: np.ndarray, members: list[int], seed: int
) -> tuple[Reliability, Reliability | None]:
    """Alpha and omega of two or more items, among all those of `covariance`. Omega needs three."""
    rng, varying = np.random.default_rng(seed), np.flatnonzero(np.diag(covariance) > 1e-12)
    sets = np.array([members] + [rng.permutation(varying)[: len(members)] for _ in range(RANDOM_SETS)])
    stack = covariance[sets[:, :, None], sets[:, None, :]]

    def summary(values: np.ndarray) -> Reliability:
        return Reliability(float(values[0]), float(values[1:].mean()), float(np.percentile(values[1:], 95)))

    return summary(alpha(stack)), summary(omega(stack)) if len(members) > 2 else None
