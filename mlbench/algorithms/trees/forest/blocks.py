"""Cuts on 16 features at once, one in each lane of a block: `block[i, lane]` is the rank of the
node's row i on `features[lane]`.

In a small node, each row is tried as the threshold. That is quadratic in the rows, but it needs no
sorting and has no branch to mispredict.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.trees.forest import criteria
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, real
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

SMALL_NODE = 24
_SHORT_ROW = 4 * LANES


@helper
def ranks_of(block: np.ndarray, i: int) -> Any:
    return simd.cast(simd.load(block, (i, 0)), np.int32)


@helper
def fill_block(
    by_row: np.ndarray, rows: np.ndarray, features: np.ndarray, block: np.ndarray
) -> None:
    """Lanes beyond the features get some other column's ranks."""
    places = simd.cast(simd.load_first(features, 0, len(features)), np.int32)
    for i in range(len(rows)):
        row = by_row[rows[i]]
        if len(row) <= _SHORT_ROW:
            simd.store(block, (i, 0), shuffles.look_up(row, places))
        else:
            simd.store(block, (i, 0), shuffles.gather(row, features))


@helper
def copy_lane(block: np.ndarray, lane: int, count: int, ranks: np.ndarray) -> None:
    """Whole vectors are stored, because loads of them would wait for stores of single ranks."""
    for at in range(0, count, LANES):
        simd.store(ranks, at, shuffles.gather_run(block[at:count, lane]))


@helper
def judge(node: ForestNode, block: np.ndarray, thresholds: Any) -> Any:
    """The impurity of a cut in each lane: NaN or infinite if it is not allowed."""
    weighed, i = criteria.no_sides(), Index(0)
    for k in range(len(node.ends)):
        left, (i, amounts) = simd.cast(0, thresholds), criteria.tallied(node, k, i)
        while i < Index(node.ends[k]):
            left = simd.select(ranks_of(block, i) <= thresholds, left + amounts[i], left)
            i += Index(1)
        weighed = criteria.with_tally(node, weighed, k, left)
    found = criteria.impurities(node, weighed)
    if node.min_leaf > 1:
        left_rows = simd.cast(0, thresholds)
        for row in range(len(node.rows)):
            left_rows = simd.select(ranks_of(block, row) <= thresholds, left_rows + 1, left_rows)
        found = criteria.if_large_enough(found, left_rows, node)
    return found


@helper
def try_every_row(node: ForestNode, features: np.ndarray, block: np.ndarray, best: Cut) -> Cut:
    """Improve on `best`."""
    least, chosen = real(np.inf), simd.cast(0, np.int32)
    for i in range(len(node.rows)):
        found = judge(node, block, ranks_of(block, i))
        chosen = simd.select(found < least, ranks_of(block, i), chosen)
        least = simd.minimum(found, least)
    least = simd.select(simd.positions() < len(features), least, np.inf)
    return criteria.improved(best, least, simd.load_first(features, 0, len(features)), chosen)
