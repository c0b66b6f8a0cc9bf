"""Whether a correlation matrix can be factored, and into how many factors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from extremism.errors import ExtremismError
from extremism.stats.moments import correlation

HORN_DRAWS = 500
HORN_PERCENTILE = 95


@dataclass(frozen=True)
class Bartlett:
    chi_square: float
    df: int
    p_value: float


@dataclass(frozen=True)
class Horn:
    """The eigenvalues, largest first, beside those of uncorrelated items."""

    eigenvalues: np.ndarray
    null_means: np.ndarray
    thresholds: np.ndarray

    @property
    def factors(self) -> int:
        """How many eigenvalues beat their threshold before the first that does not."""
        return int(np.cumprod(self.eigenvalues > self.thresholds).sum())


def require_factorable(covariance: np.ndarray, item_ids: Sequence[str]) -> None:
    """Refuse a singular matrix, naming the items that make it so."""
    ids = np.array(item_ids)
    constant = np.diag(covariance) < 1e-12
    if constant.all():
        raise ExtremismError("Every post has the same item scores. Fit on posts whose texts differ.")
    if constant.any():
        raise ExtremismError(
            f"These items are constant, with one score for every post: {', '.join(ids[constant])}. "
            "Leave them out with --exclude-item."
        )
    r = correlation(covariance)
    values, vectors = np.linalg.eigh(r)
    # The limit is well above what rounding to float32 leaves, and well below any real eigenvalue.
    null = vectors[:, values < 1e-8]
    twins = np.argwhere(np.triu(np.abs(r) > 0.99999, 1))
    involved = np.abs(null).max(axis=1, initial=0) > 1e-3
    if involved.all() and len(ids) > 3:
        raise ExtremismError(
            f"The posts vary in only {len(ids) - null.shape[1]} independent ways, too few for {len(ids)} "
            "items: most repeat one another, or the encoder has fewer dimensions than there are items. "
            "Add posts with other texts, or choose fewer items with --scale or --item."
        )
    if len(twins):
        pairs = "; ".join(f"{ids[a]} and {ids[b]}" for a, b in twins[:10])
        raise ExtremismError(
            f"These items are duplicates, with the same scores on every post: {pairs}. "
            "Leave out one of each pair with --exclude-item."
        )
    if involved.any():
        raise ExtremismError(
            f"One of these items is a weighted sum of the others: {', '.join(ids[involved])}. "
            "Leave one out with --exclude-item."
        )


def kmo(r: np.ndarray) -> tuple[float, np.ndarray]:
    """Kaiser's measure of sampling adequacy, overall and per item."""
    off_diagonal = 1 - np.eye(len(r))
    plain = (r**2 * off_diagonal).sum(axis=0)
    partial = (correlation(np.linalg.inv(r)) ** 2 * off_diagonal).sum(axis=0)
    return float(plain.sum() / (plain.sum() + partial.sum())), plain / (plain + partial)


def bartlett(r: np.ndarray, posts: float) -> Bartlett:
    """Bartlett's test of sphericity. The determinant itself would underflow, so its logarithm is used."""
    p = len(r)
    chi_square = float(-(posts - 1 - (2 * p + 5) / 6) * np.linalg.slogdet(r).logabsdet)
    df = p * (p - 1) // 2
    return Bartlett(chi_square, df, float(chdtrc(df, max(chi_square, 0))))


def horn(r: np.ndarray, posts: float, seed: int, draws: int = HORN_DRAWS) -> Horn:
    """Horn's parallel analysis on the eigenvalues of the correlation matrix.

    The scatter matrix of `posts` independent normal rows is Wishart. Bartlett's decomposition draws it
    directly, so the cost does not depend on the number of posts.
    """
    rng, p = np.random.default_rng(seed), len(r)
    below = np.tril_indices(p, -1)
    null = np.empty((draws, p))
    for row in null:
        root = np.diag(np.sqrt(rng.chisquare(posts - 1 - np.arange(p))))
        root[below] = rng.standard_normal(len(below[0]))
        row[:] = np.linalg.eigvalsh(correlation(root @ root.T))[::-1]
    return Horn(np.linalg.eigvalsh(r)[::-1], null.mean(axis=0), np.percentile(null, HORN_PERCENTILE, axis=0))


def most_factors(items: int) -> int:
    """Ledermann's bound: with more factors, a model has more unknowns than there are correlations."""
    return int((2 * items + 1 - np.sqrt(8 * items + 1)) / 2)
