"""Unrotated loadings from a correlation matrix: minimum residual, maximum likelihood and principal axis.

`factor_analyzer` differentiates its objectives numerically, at one eigendecomposition per item and step.
Both have closed-form gradients, which makes the twenty refits of the stability check affordable.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

LEAST_UNIQUENESS = 0.005  # The bound that R's psych and factanal use.


@dataclass(frozen=True)
class Extraction:
    loadings: np.ndarray
    converged: bool

    @property
    def communalities(self) -> np.ndarray:
        return (self.loadings**2).sum(axis=1)

    @property
    def heywood(self) -> np.ndarray:
        """Which items are left with no variance of their own, to within the optimiser's precision."""
        return 1 - self.communalities < LEAST_UNIQUENESS + 1e-5


def _leading(matrix: np.ndarray, factors: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = eigh(matrix, subset_by_index=(len(matrix) - factors, len(matrix) - 1))
    return values[::-1], vectors[:, ::-1]


def _axes(r: np.ndarray, uniqueness: np.ndarray, factors: int) -> np.ndarray:
    values, vectors = _leading(r - np.diag(uniqueness), factors)
    return vectors * np.sqrt(values.clip(0))


def _start(r: np.ndarray) -> np.ndarray:
    """One minus each item's squared multiple correlation with the rest."""
    return 1 / np.diag(np.linalg.inv(r))


def _minimise(objective: Callable, r: np.ndarray) -> tuple[np.ndarray, bool]:
    """The best uniquenesses, and whether the search converged.

    The start, the scale (per cent) and the memory are those of psych's search, so that where there are
    several optima the two tend to reach the same one.
    """

    def scaled(per_cent: np.ndarray) -> tuple[float, np.ndarray]:
        misfit, gradient = objective(per_cent / 100)
        return misfit, gradient / 100

    bounds = (100 * LEAST_UNIQUENESS, 100)
    result = minimize(
        scaled,
        (100 * _start(r)).clip(*bounds),
        jac=True,
        method="L-BFGS-B",
        bounds=[bounds] * len(r),
        options={"ftol": 1e-14, "gtol": 1e-9, "maxiter": 2000, "maxcor": 5},
    )
    # A line search can fail at the optimum from rounding alone, so the projected gradient decides.
    step = (result.x - result.jac).clip(*bounds) - result.x
    return result.x / 100, bool(np.abs(step).max() < 1e-5)


def minres(r: np.ndarray, factors: int) -> Extraction:
    def objective(uniqueness: np.ndarray) -> tuple[float, np.ndarray]:
        loadings = _axes(r, uniqueness, factors)
        residual = r - np.diag(uniqueness) - loadings @ loadings.T
        return (residual**2).sum() / 2, -np.diag(residual)

    uniqueness, converged = _minimise(objective, r)
    return Extraction(_axes(r, uniqueness, factors), converged)


def maximum_likelihood(r: np.ndarray, factors: int) -> Extraction:
    """Jöreskog's concentrated likelihood, in which the loadings follow from the uniquenesses."""

    def solve(uniqueness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        root = np.sqrt(uniqueness)
        values, vectors = _leading(r / np.outer(root, root), factors)
        values = values.clip(1)
        return values, root[:, None] * vectors * np.sqrt(values - 1)

    def objective(uniqueness: np.ndarray) -> tuple[float, np.ndarray]:
        values, loadings = solve(uniqueness)
        misfit = (np.log(uniqueness) + 1 / uniqueness).sum() + (np.log(values) - values + 1).sum()
        return misfit, ((loadings**2).sum(axis=1) + uniqueness - 1) / uniqueness**2

    best, converged = _minimise(objective, r)
    return Extraction(solve(best)[1], converged)


def principal_axis(r: np.ndarray, factors: int) -> Extraction:
    """Iterated principal axes, with psych's stopping rule. Run to the limit, they would equal minres."""
    uniqueness = _start(r)
    for _ in range(50):
        loadings = _axes(r, uniqueness, factors)
        previous, uniqueness = uniqueness, 1 - (loadings**2).sum(axis=1)
        # psych watches only the total, which also stands still when large changes cancel.
        if abs(previous.sum() - uniqueness.sum()) <= 0.001 and np.abs(previous - uniqueness).max() <= 0.005:
            return Extraction(loadings, True)
    return Extraction(loadings, False)


METHODS = {"minres": minres, "ml": maximum_likelihood, "pa": principal_axis}
