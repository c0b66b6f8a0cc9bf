"""Exploratory factor analysis of a correlation matrix: extract, rotate, name, and test by splitting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extremism.data import Item
from extremism.errors import ExtremismError
from extremism.model import Settings
from extremism.stats.congruence import Match, chance_congruence, congruence, match
from extremism.stats.extraction import METHODS, Extraction
from extremism.stats.patterns import Pattern, keys, table4
from extremism.stats.rotation import Solution, rotate, toward

# A fit of a few items can beat its shuffles while covering little of the paper's factor.
LEAST_FOR_A_NAME = 0.5


@dataclass(frozen=True)
class Analysis:
    """`free` is the rotation that saw no target, and `paper` its match with Table 4.

    Both follow the order of `solution`.
    """

    extraction: Extraction
    solution: Solution
    free: Solution
    paper: Match
    threshold: float

    @property
    def named(self) -> np.ndarray:
        return self.paper.congruences > self.threshold


def solve(r: np.ndarray, factors: int, settings: Settings) -> tuple[Extraction, Solution]:
    """Extract and rotate freely. Promax stands in where the rotation asked for has a target."""
    extraction = METHODS[settings.method](r, factors)
    found = int(((extraction.loadings**2).sum(axis=0) > 1e-6).sum())
    if found < factors:
        raise ExtremismError(
            f"These items hold common variance for only {found} factors, not {factors}. Lower --factors."
        )
    return extraction, rotate(
        extraction.loadings, "promax" if settings.rotation == "target" else settings.rotation
    )


def analyse(
    r: np.ndarray, items: Sequence[Item], factors: int, settings: Settings, target: Pattern | None = None
) -> Analysis:
    """Factor the correlations of keyed items. `target` is Table 4 unless given.

    Factors come in order of variance. One with a name from the paper points the paper's way; any other
    points the way in which posts resemble its items more.
    """
    extraction, free = solve(r, factors, settings)
    printed = table4().on(items)
    paper = match(free.loadings, printed)
    # The margin keeps rounding from breaking a tie between the real order and the shuffles.
    threshold = max(chance_congruence(free.loadings, printed) + 1e-9, LEAST_FOR_A_NAME)
    resemblance = keys(items) @ free.loadings**3
    direction = np.where(np.abs(paper.congruences) > threshold, paper.congruences, resemblance)
    solution = free = free.arranged(np.arange(factors), np.where(direction < 0, -1, 1))
    if settings.rotation == "target":
        goal = printed if target is None else target.on(items)
        solution = toward(extraction.loadings, _goal(free.loadings, goal))
    order, same = np.argsort(-solution.variances, kind="stable"), np.ones(factors)
    free = free.arranged(order, same)
    return Analysis(
        extraction, solution.arranged(order, same), free, match(free.loadings, printed), threshold
    )


def _goal(free: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each factor's partner in the target. A factor with none aims at its own free loadings."""
    pairs = match(free, target)
    if (pairs.partners < 0).all():
        raise ExtremismError("The target has no loading on any of the chosen items. Use another --rotation.")
    return np.where(
        pairs.partners < 0, free, target[: len(free), pairs.partners] * np.sign(pairs.congruences)
    )


def replication(free: np.ndarray, halves: Sequence[np.ndarray], settings: Settings) -> np.ndarray:
    """Per factor of `free`, the congruence between its counterparts in two correlation matrices."""
    counterparts = []
    for r in halves:
        loadings = solve(r, free.shape[1], settings)[1].loadings
        counterparts.append(loadings[:, match(free, loadings).partners])
    return np.abs(np.diag(congruence(*counterparts)))
