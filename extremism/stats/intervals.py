"""Intervals for the means of the aggregate views."""

import pandas as pd
from scipy.special import stdtrit


def with_intervals(cells: pd.DataFrame, together: int = 1) -> pd.DataFrame:
    """Add `ci_low` and `ci_high`, wide enough that `together` of them all hold with 95% confidence (Bonferroni).

    Known authors are a lower bound on a cell's clusters, so the degrees of freedom err on the low side.
    """
    clusters = cells.authors.where(cells.authors > 0, cells.posts).astype(float)
    critical = {n: stdtrit(n - 1, 1 - 0.025 / together) for n in clusters.unique()}
    margin = cells.se * clusters.map(critical)
    return cells.assign(ci_low=cells["mean"] - margin, ci_high=cells["mean"] + margin)
