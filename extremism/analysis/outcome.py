"""What every analysis hands back to be stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Outcome:
    label: str
    settings: dict[str, Any]
    fingerprint: str
    notes: list[str]
    tables: dict[str, pd.DataFrame]


def fingerprint(arrays: Sequence[np.ndarray]) -> str:
    """A hash of the numbers that an analysis read."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]
