"""Rotations of a loading matrix, and the weights that turn item scores into factor scores."""

from dataclasses import dataclass

import numpy as np
from factor_analyzer import Rotator
from scipy.optimize import minimize

from extremism.errors import ExtremismError


@dataclass(frozen=True)
class Solution:
    """Pattern loadings (items by factors) and the correlations of the factors themselves."""

    loadings: np.ndarray
    phi: np.ndarray
    converged: bool = True

    @property
    def variances(self) -> np.ndarray:
        """The variance that each factor accounts for, counted as psych counts it."""
        return np.diag(self.phi @ self.loadings.T @ self.loadings)

    def arranged(self, order: np.ndarray, signs: np.ndarray) -> "Solution":
        """The factors times `signs`, then put in `order`."""
        phi = self.phi * np.outer(signs, signs)
        return Solution((self.loadings * signs)[:, order], phi[np.ix_(order, order)], self.converged)


def rotate(loadings: np.ndarray, rotation: str) -> Solution:
    """Promax or varimax with Kaiser's normalisation, or oblimin without it: psych's defaults."""
    factors = loadings.shape[1]
    if factors == 1:
        return Solution(loadings, np.eye(1))
    if rotation == "oblimin":
        return _oblimin(loadings)
    rotator = Rotator(rotation, max_iter=10_000).fit(loadings)
    return Solution(rotator.loadings_, np.eye(factors) if rotator.phi_ is None else rotator.phi_)


def _oblimin(loadings: np.ndarray) -> Solution:
    """Direct oblimin by L-BFGS, with Jennrich's (2002) gradient.

    Under a general factor as strong as that of cosines, the gradient projection in `Rotator` needs
    thousands of steps, and it does not say when it stops short.
    """
    factors = loadings.shape[1]

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        lengths = np.linalg.norm(flat.reshape(factors, factors), axis=0)
        axes = flat.reshape(factors, factors) / lengths
        inverse = np.linalg.inv(axes)
        rotated = loadings @ inverse.T
        others = (rotated**2).sum(axis=1, keepdims=True) - rotated**2
        gradient = -(rotated.T @ (rotated * others) @ inverse).T
        projected = (gradient - axes * (axes * gradient).sum(axis=0)) / lengths
        return (rotated**2 * others).sum() / 4, projected.ravel()

    options = {"ftol": 1e-15, "gtol": 1e-7, "maxiter": 5000}
    result = minimize(objective, np.eye(factors).ravel(), jac=True, method="L-BFGS-B", options=options)
    axes = result.x.reshape(factors, factors)
    axes /= np.linalg.norm(axes, axis=0)
    return Solution(loadings @ np.linalg.inv(axes).T, axes.T @ axes, bool(np.abs(result.jac).max() < 1e-5))


def toward(loadings: np.ndarray, target: np.ndarray) -> Solution:
    """The oblique Procrustes rotation of unrotated loadings (Hurley and Cattell; psych's `target.rot`)."""
    transform = np.linalg.lstsq(loadings, target)[0]
    if np.linalg.cond(transform) > 1e6:
        raise ExtremismError(
            "The target's factors cannot be told apart on the chosen items. "
            "Fit more of its items, ask for fewer factors, or use another --rotation."
        )
    transform *= np.sqrt(np.diag(np.linalg.inv(transform.T @ transform)))
    return Solution(loadings @ transform, np.linalg.inv(transform.T @ transform))


def _power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values**exponent @ vectors.T


def regression_weights(r: np.ndarray, solution: Solution) -> np.ndarray:
    """Thurstone's weights: the scores that correlate best with the factors."""
    return np.linalg.solve(r, solution.loadings @ solution.phi)


def ten_berge_weights(r: np.ndarray, solution: Solution) -> np.ndarray:
    """Weights whose scores correlate with one another exactly as the factors do (ten Berge et al. 1999)."""
    root = _power(solution.phi, 0.5)
    loadings = solution.loadings @ root
    solved = np.linalg.solve(r, loadings)
    return solved @ _power(loadings.T @ solved, -0.5) @ root


SCORES = {"regression": regression_weights, "tenberge": ten_berge_weights}
