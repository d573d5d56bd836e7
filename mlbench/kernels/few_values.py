"""Detect data that takes few distinct values, as pixels, counts, ratings and 0/1 columns do.

Such data can be held exactly in small integers. Detection looks at a sample, so its answer is a
guess: the pass that encodes the rows must check every value against it.
"""

from typing import NamedTuple

import numpy as np


class ValueGrid(NamedTuple):
    """Evenly spaced values, from `lowest` to `highest`."""

    lowest: float
    highest: float
    step: float


def sample_positions(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` rows, evenly spread, so that sorted data is sampled fairly."""
    size = min(count, most)
    return np.arange(size) * (count - 1) // max(size - 1, 1)


def distinct(values: np.ndarray) -> np.ndarray:
    """In ascending order. For integers, sorting is quicker than the hashing of `np.unique`."""
    ordered = np.sort(values, axis=None)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


def few_levels(sample: np.ndarray, most: int) -> np.ndarray | None:
    """The distinct values in ascending order, or None if there are more than `most`."""
    levels = distinct(sample)
    return levels if len(levels) <= most else None


def guess_grid(sample: np.ndarray, most: int) -> ValueGrid | None:
    """The grid that spans the sample in steps of about its smallest gap.

    None if the sample is constant, or if it spans `most` such gaps or more.
    """
    levels = few_levels(sample, most)
    if levels is None or len(levels) < 2:
        return None
    levels = levels.astype(np.float64)
    span, gap = levels[-1] - levels[0], np.diff(levels).min()
    if not span < most * gap:
        return None
    return ValueGrid(levels[0], levels[-1], span / np.rint(span / gap))
