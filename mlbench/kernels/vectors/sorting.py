"""A sorting network on whole vectors, which has no branch to mispredict.

Batcher, "Sorting networks and their applications", 1968. Each merge starts by comparing mirrored
items, so every step puts the smaller first, and the length need not be a power of two.
"""

from typing import Any

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.shuffles import permute
from mlbench.kernels.vectors.simd import LANES, positions


@helper
def _exchange(vector: Any, flip: int, upper_bit: int) -> Any:
    """Order each lane with the one whose number differs by the bits in `flip`."""
    other = permute(vector, positions() ^ flip)
    is_upper = (positions() & upper_bit) != 0
    return simd.select(is_upper, simd.maximum(vector, other), simd.minimum(vector, other))


@helper
def _merged(vector: Any) -> Any:
    return _exchange(_exchange(_exchange(_exchange(vector, 8, 8), 4, 4), 2, 2), 1, 1)


@helper
def sorted_lanes(vector: Any) -> Any:
    vector = _exchange(_exchange(_exchange(vector, 1, 1), 3, 2), 1, 1)
    vector = _exchange(_exchange(_exchange(vector, 7, 4), 2, 2), 1, 1)
    return _exchange(_exchange(_exchange(_exchange(vector, 15, 8), 4, 4), 2, 2), 1, 1)


@kernel
def sort_vectors(keys: np.ndarray) -> None:
    """Sort an array of whole vectors in place."""
    count, run = len(keys), LANES
    for at in range(0, count, LANES):
        simd.store(keys, at, sorted_lanes(simd.load(keys, at)))
    while run < count:
        high = run
        while high < count:
            low = high ^ (2 * run - LANES)
            a, b = simd.load(keys, low), permute(simd.load(keys, high), positions() ^ (LANES - 1))
            simd.store(keys, low, simd.minimum(a, b))
            simd.store(keys, high, permute(simd.maximum(a, b), positions() ^ (LANES - 1)))
            high = (high + LANES) | run
        gap = run // 2
        while gap >= LANES:
            high = gap
            while high < count:
                a, b = simd.load(keys, high - gap), simd.load(keys, high)
                simd.store(keys, high - gap, simd.minimum(a, b))
                simd.store(keys, high, simd.maximum(a, b))
                high = (high + LANES) | gap
            gap //= 2
        for at in range(0, count, LANES):
            simd.store(keys, at, _merged(simd.load(keys, at)))
        run *= 2
