"""Ranks without sorting, for a table that holds at most 256 different values in all.

Pixels, counts, ratings and one-hot columns do. The values are guessed from a sample of rows and put
in a hash table without collisions; any value that the guess missed is added, and the pass redone.
"""

import numpy as np

from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.few_values import distinct, few_levels
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import padded
from mlbench.kernels.rows import prefetch_ahead

_MOST_LEVELS = 256
_SAMPLE_VALUES = 100_000
_SLOT_BITS = 14
_MULTIPLIERS = np.random.default_rng(0).integers(2**64, size=200, dtype=np.uint64) | np.uint64(1)


def byte_ranks(X: np.ndarray, order: np.ndarray) -> np.ndarray | None:
    """The uint8 ranks of `X[order]`, padded to whole vectors, or None if it has too many values."""
    patterns = X.view(f"u{X.itemsize}")  # 0.0 and -0.0 are two patterns of one value
    sample = patterns[:: max(1, X.size // _SAMPLE_VALUES)]
    for values in (4 * _MOST_LEVELS, 32 * _MOST_LEVELS):
        if few_levels(sample[: values // X.shape[1] + 1], _MOST_LEVELS) is None:
            return None  # as most tables do, without sorting the whole sample
    for _ in range(2):
        levels = few_levels(sample, _MOST_LEVELS)
        if levels is None:
            return None
        ranks, missed = _attempt(patterns, order, levels, X.dtype)
        if missed is None:
            return ranks
        sample = np.concatenate([levels, missed])
    return None


def _attempt(
    patterns: np.ndarray, order: np.ndarray, levels: np.ndarray, dtype: np.dtype
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The ranks if `levels` holds every pattern, or else some that it lacks."""
    for multiplier in _MULTIPLIERS:
        slots = levels * multiplier >> np.uint64(64 - _SLOT_BITS)
        if len(distinct(slots)) == len(levels):
            break
    else:
        return None, None
    held, codes = np.full(1 << _SLOT_BITS, levels[0]), np.zeros(1 << _SLOT_BITS, np.uint8)
    held[slots], codes[slots] = levels, np.unique(levels.view(dtype), return_inverse=True)[1]
    ranks = np.zeros((padded(len(patterns)), padded(patterns.shape[1])), np.uint8)

    def encode(start: int, stop: int) -> np.ndarray:
        missed = np.empty(16 * _MOST_LEVELS, levels.dtype)
        count = _encode(patterns, order, (multiplier, held, codes), ranks, missed, start, stop)
        return missed[:count]

    missed = np.concatenate(over_range(encode, len(patterns), cost=8 * patterns.shape[1]))
    return (None, missed) if len(missed) else (ranks, None)


@helper
def _slot(pattern: int, multiplier: int) -> int:
    return Index(pattern) * multiplier >> Index(64 - _SLOT_BITS)


@kernel
def _encode(
    patterns: np.ndarray,
    order: np.ndarray,
    table: tuple[int, np.ndarray, np.ndarray],
    ranks: np.ndarray,
    missed: np.ndarray,
    start: int,
    stop: int,
) -> int:
    """Return how many patterns were put in `missed`, stopping when it is full."""
    (multiplier, held, codes), count = table, 0
    for i in range(start, stop):
        prefetch_ahead(patterns, order, i)
        row, coded = patterns[order[i]], ranks[i]
        for j in range(len(row)):
            slot = _slot(row[j], multiplier)
            if held[slot] != row[j]:
                missed[count] = row[j]
                count += 1
                if count == len(missed):
                    return count
            coded[j] = codes[slot]
    return count
