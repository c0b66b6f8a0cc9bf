"""How alike two sets of factors are, and how alike chance would make them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

SHUFFLES = 20_000


@dataclass(frozen=True)
class Match:
    """Per factor: its partner among the others (-1 when they ran out) and their signed congruence."""

    partners: np.ndarray
    congruences: np.ndarray


def _unit(loadings: np.ndarray) -> np.ndarray:
    return loadings / np.linalg.norm(loadings, axis=0).clip(1e-300)


def congruence(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Tucker's coefficient between every column of `a` and every column of `b`.

    `b` may go on with rows for items that `a` lacks. They count as loadings that `a` missed.
    """
    return _unit(a).T @ _unit(b)[: len(a)]


def match(a: np.ndarray, b: np.ndarray) -> Match:
    """Pair the columns one to one, so that the sum of absolute congruences is largest."""
    table = congruence(a, b)
    rows, columns = linear_sum_assignment(np.abs(table), maximize=True)
    partners, congruences = np.full(len(table), -1), np.zeros(len(table))
    partners[rows], congruences[rows] = columns, table[rows, columns]
    partners[congruences == 0] = -1
    return Match(partners, congruences)


def chance_congruence(a: np.ndarray, b: np.ndarray) -> float:
    """The 99th percentile of the best congruence of any pair of factors, when `a`'s items are shuffled.

    Shuffling the labels of the items only reorders the rows of a solution, so nothing is refitted.
    The shuffles are always the same ones, so that no factor owes its name to a lucky seed.
    """
    rng, a, b = np.random.default_rng(0), _unit(a), _unit(b)[: len(a)]
    orders = (rng.random((500, len(a))).argsort() for _ in range(SHUFFLES // 500))
    return float(np.percentile([np.abs(b.T @ a[order]).max(axis=(1, 2)) for order in orders], 99))
