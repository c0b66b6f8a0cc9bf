"""Differences between two groups of posts, with errors that allow for shared authors and forums."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from extremism.stats.resampling import CONFIDENCE, ratio

MIN_CLUSTERS = 5


@dataclass(frozen=True)
class Group:
    """One side of a comparison: a row per author and forum. Both sides share the integer codes."""

    author: np.ndarray
    forum: np.ndarray
    posts: np.ndarray
    means: np.ndarray  # rows x factors


@dataclass(frozen=True)
class Moments:
    """One side of a comparison, as a sample of posts."""

    posts: int
    mean: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True)
class Comparison:
    """A minus B, an entry per factor. NaN marks what the data cannot support."""

    mean_a: np.ndarray
    mean_b: np.ndarray
    difference: np.ndarray
    ci_low: np.ndarray
    ci_high: np.ndarray
    effect_size: np.ndarray
    p_value: np.ndarray
    p_adjusted: np.ndarray
    units_a: int
    units_b: int


def compare_clusters(a: Group, b: Group, unit: Literal["author", "forum"]) -> Comparison:
    """Compare author-weighted means, taking each author or each forum as one independent unit.

    With authors as units and nobody on both sides, this is Welch's test on the authors' means.
    """
    sides = _Side(a), _Side(b)
    authors = [side.moments() for side in sides]
    units = [len(np.unique(getattr(group, unit))) for group in (a, b)]
    error = df = np.full(a.means.shape[1], np.nan)
    if min(units) >= MIN_CLUSTERS:
        (ids_a, terms_a, df_a), (ids_b, terms_b, df_b) = (s.cluster_terms(unit) for s in sides)
        # A cluster on both sides contributes the difference of its two terms.
        ids, terms = _sum_by(np.concatenate([ids_a, ids_b]), np.vstack([terms_a, -terms_b]))
        variance = (terms**2).sum(axis=0)
        var_a, var_b = (terms_a**2).sum(axis=0), (terms_b**2).sum(axis=0)
        df = np.minimum(ratio((var_a + var_b) ** 2, var_a**2 / df_a + var_b**2 / df_b), len(ids) - 1)
        if unit == "forum":
            variance += sum(side.covariance_across_forums() for side in sides)
        error = np.sqrt(variance)
    return _t_test(authors[0], authors[1], error, df, units)


def compare_posts(a: Moments, b: Moments) -> Comparison:
    """Student's t-test on posts, as in the paper. It treats every post as independent."""
    error = _pooled_sd(a, b) * np.sqrt(1 / a.posts + 1 / b.posts)
    return _t_test(a, b, error, np.full_like(error, a.posts + b.posts - 2), [a.posts, b.posts])


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. NaN entries stay NaN and are not counted as tests."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * remaining))
    return adjusted


def _t_test(a: Moments, b: Moments, error: np.ndarray, df: np.ndarray, units: list[int]) -> Comparison:
    difference = a.mean - b.mean
    # Identical posts leave only rounding error, which is no evidence of precision.
    error = np.where(error > 1e-9, error, np.nan)
    margin = stdtrit(df, (1 + CONFIDENCE) / 2) * error
    p_value = 2 * stdtr(df, -np.abs(difference) / error)
    effect_size = ratio(difference, _pooled_sd(a, b).round(9))
    interval = difference - margin, difference + margin
    return Comparison(a.mean, b.mean, difference, *interval, effect_size, p_value, holm(p_value), *units)


def _pooled_sd(a: Moments, b: Moments) -> np.ndarray:
    squares = (a.posts - 1) * a.sd**2 + (b.posts - 1) * b.sd**2
    return np.sqrt(ratio(squares, np.asarray(a.posts + b.posts - 2)))


def _sum_by(codes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ids, index = np.unique(codes, return_inverse=True)
    return ids, np.column_stack([np.bincount(index, column) for column in values.T])


class _Side:
    """A group in which every author weighs the same, shared among their forums by number of posts."""

    def __init__(self, group: Group) -> None:
        self.group = group
        authors, index = np.unique(group.author, return_inverse=True)
        self.authors = len(authors)
        self.weight = (group.posts / np.bincount(index, group.posts)[index] / self.authors)[:, None]
        self.mean = (self.weight * group.means).sum(axis=0)
        self.influence = self.weight * (group.means - self.mean)
        self.author_influence = _sum_by(group.author, self.influence)[1]

    def moments(self) -> Moments:
        """The authors' means as a sample."""
        squares = ((self.author_influence * self.authors) ** 2).sum(axis=0)
        return Moments(self.authors, self.mean, np.sqrt(squares / max(self.authors - 1, 1)))

    def covariance_across_forums(self) -> np.ndarray:
        """What authors who post in several forums add to the variance (two-way clustering)."""
        shared = (self.author_influence**2).sum(axis=0) - (self.influence**2).sum(axis=0)
        # Centring on the sample's mean hides about one author's worth of variance from each of the two ways.
        return np.maximum(0, shared) * (self.authors + 1) / max(self.authors - 1, 1)

    def cluster_terms(self, unit: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cluster ids, terms whose squares sum to the mean's variance, and its degrees of freedom.

        Plain cluster-robust errors are too small when clusters are few or unequal. So each squared
        residual is rescaled to be unbiased under a random-effects model, and Satterthwaite's degrees
        of freedom come from the same model: the approach of Bell and McCaffrey, and Imbens and Kolesár.
        """
        codes = getattr(self.group, unit)
        ids, influence = _sum_by(codes, self.influence)
        share = _sum_by(codes, self.weight)[1]
        model = self._forum_variances(share, influence / share) if unit == "forum" else np.ones_like(share)
        # Residuals g and k have covariance offset[g] + offset[k], plus model[g] where g = k.
        offset = (share**2 * model).sum(axis=0) / 2 - share * model
        residual_variance = model + 2 * offset
        inflation = model / residual_variance
        scale = share**2 * inflation
        spread = (
            2 * scale.sum(axis=0) * (scale * offset**2).sum(axis=0)
            + 2 * (scale * offset).sum(axis=0) ** 2
            + (scale**2 * (residual_variance**2 - 4 * offset**2)).sum(axis=0)
        )
        return ids, influence * np.sqrt(inflation), (scale * residual_variance).sum(axis=0) ** 2 / spread

    def _forum_variances(self, share: np.ndarray, forum_residual: np.ndarray) -> np.ndarray:
        """Each forum mean's variance by the method of moments: a forum effect plus its authors' noise."""
        index = np.unique(self.group.forum, return_inverse=True)[1]
        within = self.group.means - self.mean - forum_residual[index]
        noise = (within**2).sum(axis=0) / max(len(index) - len(share), 1)
        sampling = noise * _sum_by(self.group.forum, self.weight**2)[1] / share**2
        effect = forum_residual.var(axis=0, ddof=1) - sampling.mean(axis=0)
        return np.maximum(effect, 0) + sampling + 1e-12
