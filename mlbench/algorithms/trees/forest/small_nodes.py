"""The best cut of a small node on 16 features at once: each row is tried as the threshold.

That is quadratic in the rows, but it needs no sorting and has no branch to mispredict.
"""

import numpy as np

from mlbench.algorithms.trees.forest.cuts import ROUNDING, Cut, ForestNode, ranks_of, real
from mlbench.algorithms.trees.shared.sorting import Index, Signed
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd

_MOST_ROWS = 24
# Rows are counted in the low bits of their summed weights.
_COUNT_BITS = 6


@helper
def is_small(node: ForestNode) -> bool:
    return len(node.rows) <= _MOST_ROWS and node.weight < 1 << 24


@helper
def try_every_row(node: ForestNode, features: np.ndarray, block: np.ndarray, best: Cut) -> Cut:
    """Improve on `best`. `block[i, lane]` is the rank of the node's row i on `features[lane]`."""
    count = len(node.rows)
    least, chosen = real(np.inf), simd.cast(0, np.int32)
    for i in range(count):
        threshold = ranks_of(block, i)
        left_pairs = right_pairs = left_weight = right_weight = real(0)
        both = simd.cast(0, np.int32)
        j = Index(0)
        for k in range(len(node.class_ends)):
            tally = simd.cast(0, np.int32)
            while j < Index(node.class_ends[k]):
                packed = simd.cast(node.weights[j] << _COUNT_BITS | 1, np.int32)
                tally += simd.select(ranks_of(block, j) > threshold, packed, 0)
                j += Index(1)
            both += tally
            right = real(tally >> _COUNT_BITS)
            left = node.class_weights[k] - right
            left_pairs += left * left_weight
            right_pairs += right * right_weight
            left_weight += left
            right_weight += right
        right_rows = both & ((1 << _COUNT_BITS) - 1)
        impurity = left_pairs / left_weight + right_pairs / simd.maximum(right_weight, 1)
        allowed = simd.minimum(right_rows, count - right_rows) >= node.min_leaf
        impurity = simd.select(allowed, impurity, np.inf)
        least, chosen = (
            simd.minimum(impurity, least),
            simd.select(impurity < least, threshold, chosen),
        )
    least = simd.select(simd.positions() < len(features), least, np.inf)
    found = np.float64(simd.smallest(least))
    if not found < best.impurity * (1 - ROUNDING):
        return best
    lane = simd.lowest_bit(simd.bits(least == found))
    return Cut(found, Signed(features[lane]), Signed(simd.lane(chosen, lane)))
