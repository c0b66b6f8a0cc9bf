"""Means and covariances gathered batch by batch, so that memory does not grow with the number of posts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

GROUPS = 16  # Authors are dealt into this many groups; a split by author is a choice of half of them.
KEPT_POSTS = 50_000


@dataclass(frozen=True)
class Moments:
    """Weighted sums over posts. Two sets of posts combine by adding."""

    posts: int
    weight: float
    squared_weight: float
    sums: np.ndarray
    products: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, weight: float = 1.0) -> "Moments":
        """The moments of posts (rows) that share one weight."""
        x, n = np.asarray(scores, dtype=np.float64), len(scores)
        return cls(n, n * weight, n * weight**2, weight * x.sum(axis=0), weight * (x.T @ x))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.posts + other.posts,
            self.weight + other.weight,
            self.squared_weight + other.squared_weight,
            self.sums + other.sums,
            self.products + other.products,
        )

    @property
    def effective_posts(self) -> float:
        """Kish's effective sample size: the number of posts, when all weigh the same."""
        return self.weight**2 / self.squared_weight if self.posts else 0.0

    @property
    def means(self) -> np.ndarray:
        return self.sums / self.weight

    @property
    def covariance(self) -> np.ndarray:
        """The unbiased estimate, as R's `cov.wt` gives it."""
        centred = self.products - np.outer(self.sums, self.means)
        return centred / (self.weight - self.squared_weight / self.weight)


@dataclass(frozen=True)
class Sample:
    """All that a fit knows of its posts: moments per group of authors, and some rows for percentiles."""

    groups: list[Moments]
    rows: np.ndarray
    row_weights: np.ndarray

    @property
    def total(self) -> Moments:
        return pooled(self.groups)


def pooled(parts: list[Moments]) -> Moments:
    return sum(parts[1:], parts[0])


def gather(batches: Iterable[tuple[int, float, np.ndarray]], posts: int, items: int, seed: int) -> Sample:
    """Reduce batches of (group, weight, item scores) that hold `posts` rows in all."""
    rng = np.random.default_rng(seed)
    groups = [Moments.of(np.empty((0, items)))] * GROUPS
    rows, weights = [np.empty((0, items), np.float32)], [np.empty(0)]
    for group, weight, scores in batches:
        groups[group] += Moments.of(scores, weight)
        rows.append(scores[rng.random(len(scores)) * posts < KEPT_POSTS])
        weights.append(np.full(len(rows[-1]), weight))
    return Sample(groups, np.concatenate(rows), np.concatenate(weights))


def correlation(covariance: np.ndarray) -> np.ndarray:
    """The correlation matrix of a covariance matrix, or of each in a stack."""
    sds = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    return covariance / (sds[..., :, None] * sds[..., None, :])
