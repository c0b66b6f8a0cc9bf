"""Scores around joining: LOESS curves and the before-and-after contrast, from authors' monthly means."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from extremism.stats.cohort import Cells, Cohort
from extremism.stats.resampling import cluster_counts, percentile_interval, ratio

RESAMPLES = 1000
# A mean of fewer authors is too unsteady to show, and describes individuals.
MIN_AUTHORS = 5


@dataclass(frozen=True)
class Curve:
    """One group. Arrays are months x factors, but for `authors`; NaN where authors are too few."""

    mean: np.ndarray
    smoothed: np.ndarray
    ci_low: np.ndarray
    ci_high: np.ndarray
    authors: np.ndarray


@dataclass(frozen=True)
class Change:
    """After minus before, per factor, among the authors who have posts on both sides."""

    joiners_change: np.ndarray
    controls_change: np.ndarray
    difference: np.ndarray
    ci_low: np.ndarray
    ci_high: np.ndarray
    joiners: int
    controls: int


@dataclass(frozen=True)
class Trajectory:
    months: np.ndarray
    joiners: Curve
    controls: Curve
    change: Change


def trajectory(
    cohort: Cohort, cells: Cells, means: np.ndarray, *, months: int, span: float, split: bool, seed: int
) -> Trajectory:
    """Follow both groups from month -`months` to `months`, resampling matched sets of authors.

    `split` smooths each side of joining apart. One curve through both would spread a jump at joining
    into the months before it, where it would look like an early warning.
    """
    grid = np.arange(-months, months + 1)
    rng = np.random.default_rng([seed, 1])
    counts = cluster_counts(cohort.matched_set.max() + 1, RESAMPLES, rng)
    # Column 0 is the sample itself.
    counts = np.column_stack([np.ones(len(counts)), counts])
    sides = [grid < 0, grid >= 0] if split else [np.ones(len(grid), dtype=bool)]
    curves = []
    for group in (cohort.case, ~cohort.case):
        mine = group[cells.member]
        place = cells.month[mine] + months
        weights, totals = _resampled_sums(cohort, counts, cells.member[mine], place, means[mine], len(grid))
        authors = np.bincount(place, minlength=len(grid))
        fits = np.concatenate(
            [_loess(grid[side], authors[side], weights[side], totals[side], span) for side in sides]
        )
        columns = ratio(totals[..., 0], weights[:, :1]), fits[..., 0], *percentile_interval(fits[..., 1:])
        shown = authors[:, None] >= MIN_AUTHORS
        mean, smoothed, low, high = (np.where(shown, column, np.nan) for column in columns)
        curves.append(Curve(mean, smoothed, low, high, authors))
    return Trajectory(grid, curves[0], curves[1], _change(cohort, counts, cells, means))


def _resampled_sums(
    cohort: Cohort, counts: np.ndarray, member: np.ndarray, place: np.ndarray, values: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Total weight (places x resamples) and weighted sums (places x factors x resamples)."""
    where, weight = (place, cohort.matched_set[member]), cohort.weight[member]
    sums = [
        csr_array((weight * column, where), shape=(size, len(counts))) @ counts
        for column in (np.ones(len(member)), *values.T)
    ]
    return sums[0], np.stack(sums[1:], axis=1)


def _loess(
    x: np.ndarray, points: np.ndarray, weights: np.ndarray, totals: np.ndarray, span: float
) -> np.ndarray:
    """Cleveland's local linear fit with tricube weights, at each month and in each resample.

    Points of one month share a kernel weight, so the monthly sums give the same fit as the points.
    """
    offset = x[None, :] - x[:, None]
    radii = np.arange(2, len(x) + 2)
    within = (np.abs(offset)[:, None, :] <= radii[None, :, None]) @ points
    radius = radii[np.argmax(within >= int(span * points.sum() + 1e-10), axis=1)]
    kernel = np.maximum(0, 1 - np.abs(offset / radius[:, None]) ** 3) ** 3
    mass = kernel @ weights
    centre = ratio((kernel * offset) @ weights, mass)[:, None]
    spread = ratio((kernel * offset**2) @ weights, mass)[:, None] - centre**2
    level = ratio(np.tensordot(kernel, totals, 1), mass[:, None])
    tilt = ratio(np.tensordot(kernel * offset, totals, 1), mass[:, None]) - centre * level
    return level - centre * tilt / np.maximum(spread, 1e-9)


def _change(cohort: Cohort, counts: np.ndarray, cells: Cells, means: np.ndarray) -> Change:
    phase = cells.member * 2 + (cells.month >= 0)
    size = 2 * len(cohort.case)
    totals = np.column_stack([np.bincount(phase, cells.posts * column, size) for column in means.T])
    averages = ratio(totals, np.bincount(phase, cells.posts, size)[:, None])
    gain = averages[1::2] - averages[::2]
    both = np.flatnonzero(np.isfinite(gain[:, 0]))
    side = (~cohort.case[both]).astype(int)
    weights, sums = _resampled_sums(cohort, counts, both, side, gain[both], 2)
    authors = np.bincount(side, minlength=2)
    joiners, controls = np.where(authors[:, None, None] >= MIN_AUTHORS, ratio(sums, weights[:, None]), np.nan)
    difference = joiners - controls
    low, high = percentile_interval(difference[:, 1:])
    return Change(joiners[:, 0], controls[:, 0], difference[:, 0], low, high, *authors.tolist())
