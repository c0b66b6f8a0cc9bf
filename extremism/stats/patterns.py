"""Loadings looked up by item, so that Table 4 and models of different items can be set side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extremism import data
from extremism.errors import ExtremismError
from extremism.model import Model
from extremism.stats.congruence import congruence, match


@dataclass(frozen=True)
class Pattern:
    """Loadings (items by factors) on raw cosines, so that it does not matter how an item was keyed."""

    names: list[str]
    item_ids: list[str]
    loadings: np.ndarray

    def on(self, items: Sequence[data.Item]) -> np.ndarray:
        """One row per given item, keyed as that item is, then the rows of the items that were not given."""
        rows = dict(zip(self.item_ids, self.loadings, strict=True))
        given = np.array([rows.pop(item.item_id, np.zeros(len(self.names))) for item in items])
        return np.vstack([given * keys(items)[:, None], *rows.values()])


def keys(items: Sequence[data.Item]) -> np.ndarray:
    return np.array([-1.0 if item.reverse_keyed else 1.0 for item in items])


def pattern_of(model: Model) -> Pattern:
    items = [item.item for item in model.items]
    loadings = np.array([factor.loadings for factor in model.factors]).T * keys(items)[:, None]
    return Pattern([factor.name for factor in model.factors], [item.item_id for item in items], loadings)


def table4() -> Pattern:
    """The paper's loadings. Those that it does not print count as zero."""
    printed, items = data.rows("table4_loadings.csv"), data.items()
    names, ids = list(dict.fromkeys(row["factor"] for row in printed)), [item.item_id for item in items]
    loadings = np.zeros((len(ids), len(names)))
    for row in printed:
        loadings[ids.index(row["item_id"]), names.index(row["factor"])] = float(row["loading"])
    return Pattern(names, ids, loadings * keys(items)[:, None])


def compare(model: Model, other: Pattern, every_pair: bool) -> list[tuple[str, str | None, float | None]]:
    """Signed congruences, over the items of both: an item that one side lacks counts there as a 0 loading."""
    items = [item.item for item in model.items]
    own = pattern_of(model)
    if set(own.item_ids).isdisjoint(other.item_ids):
        raise ExtremismError("The two have no item in common, so their factors cannot be compared.")
    a, b = own.on(items), other.on(items)
    if every_pair:
        return [(own.names[i], other.names[j], float(c)) for (i, j), c in np.ndenumerate(congruence(a, b))]
    pairs = match(a, b)
    return [
        (name, other.names[partner], float(c)) if partner >= 0 else (name, None, None)
        for name, partner, c in zip(own.names, pairs.partners, pairs.congruences, strict=True)
    ]
