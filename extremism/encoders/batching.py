"""Group texts by length, and spread the groups over cores or devices."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np


def batches(lengths: Sequence[int], budget: int, padding: float = 0) -> list[list[int]]:
    """Indices in groups of at most `budget` tokens, padding included, the longest texts first.

    No text is shorter than its group's longest by more than the share `padding`. One over the budget goes alone.
    """
    groups: list[list[int]] = []
    longest = 0
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        if groups and longest * (len(groups[-1]) + 1) <= budget and lengths[index] >= longest * (1 - padding):
            groups[-1].append(index)
        else:
            groups.append([index])
            longest = lengths[index]
    return groups


def encode_groups(
    groups: list[list[int]], encode: Callable[[list[int]], np.ndarray], streams: int
) -> np.ndarray:
    """Unit vectors in the texts' own order."""
    with ThreadPoolExecutor(streams) as pool:
        found = np.concatenate(list(pool.map(encode, groups)), dtype=np.float32)
    vectors = np.empty_like(found)
    vectors[np.concatenate(groups)] = found / np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-12)
    return vectors
