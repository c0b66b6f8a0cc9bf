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
    def of(cls, scores: np.ndarray, weights: np.ndarray) -> "Moments":
        """The moments of some posts, one to a row."""
        root = np.sqrt(weights, dtype=np.float64)
        x = scores * root[:, None]
        return cls(len(x), float(weights.sum()), float(weights @ weights), root @ x, x.T @ x)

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

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(
            [own + theirs for own, theirs in zip(self.groups, other.groups, strict=True)],
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.row_weights, other.row_weights]),
        )


def pooled(parts: list[Moments]) -> Moments:
    return sum(parts[1:], parts[0])


def gather(
    batches: Iterable[tuple[np.ndarray, ...]], posts: int, items: int, seed: int | list[int]
) -> Sample:
    """Reduce batches of (groups, weights, item scores), a row per post, out of a sample of `posts` in all."""
    rng = np.random.default_rng(seed)
    rows, row_weights = [np.empty((0, items), np.float32)], [np.empty(0)]
    moments = [Moments.of(rows[0], row_weights[0])] * GROUPS
    for groups, weights, scores in batches:
        for group in range(GROUPS):
            moments[group] += Moments.of(scores[groups == group], weights[groups == group])
        kept = rng.random(len(scores)) * posts < KEPT_POSTS
        rows.append(scores[kept])
        row_weights.append(weights[kept])
    return Sample(moments, np.concatenate(rows), np.concatenate(row_weights))


def correlation(covariance: np.ndarray) -> np.ndarray:
    """The correlation matrix of a covariance matrix, or of each in a stack."""
    sds = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    return covariance / (sds[..., :, None] * sds[..., None, :])
