"""The best cut of a small node on four features: 16 rows at a time are tried as the threshold."""

from typing import Any

import numpy as np

from mlbench.algorithms.trees.forest import criteria
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, real
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import Compiled, helper, helper_by_type
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

TOGETHER = 4
_MOST_ROWS, _MOST_ROWS_TALLIED_TWICE = 64, 32


@helper_by_type
def is_small(node: Any) -> Compiled:
    most = _MOST_ROWS if criteria.has_classes(node) else _MOST_ROWS_TALLIED_TWICE
    return lambda node: len(node.rows) <= most


@helper
def _added(left: Any, rank: int, thresholds: Any, weight: int) -> Any:
    return simd.select(thresholds >= rank, left + weight, left)


@helper
def _better(
    so_far: Any, weighed: Any, node: ForestNode, ranks: np.ndarray, at: int, feature: int
) -> Any:
    """Each lane's least impurity, with its feature and its threshold."""
    (least, features, chosen), thresholds = so_far, simd.load(ranks, at)
    found = criteria.impurities(node, weighed)
    if node.min_leaf > 1:
        left_rows = simd.cast(0, thresholds)
        for i in range(len(node.rows)):
            left_rows = _added(left_rows, ranks[i], thresholds, 1)
        found = criteria.if_large_enough(found, left_rows, node)
    features = simd.select(found < least, feature, features)
    return simd.minimum(found, least), features, simd.select(found < least, thresholds, chosen)


@helper
def try_every_row(node: ForestNode, features: np.ndarray, ranks: np.ndarray, best: Cut) -> Cut:
    """Improve on `best`. `ranks[j]` has the node's ranks on `features[j]`, in whole vectors."""
    zero = simd.cast(0, np.int32)
    so_far = real(np.inf), zero, zero
    for at in range(0, len(node.rows), LANES):
        one, two = simd.load(ranks, (0, at)), simd.load(ranks, (1, at))
        three, four = simd.load(ranks, (2, at)), simd.load(ranks, (3, at))
        first = second = third = fourth = criteria.no_sides()
        i = Index(0)
        for k in range(len(node.ends)):
            a = b = c = d = zero
            i, amounts = criteria.tallied(node, k, i)
            while i < Index(node.ends[k]):
                weight = amounts[i]
                a, b = _added(a, ranks[0, i], one, weight), _added(b, ranks[1, i], two, weight)
                c, d = _added(c, ranks[2, i], three, weight), _added(d, ranks[3, i], four, weight)
                i += Index(1)
            first = criteria.with_tally(node, first, k, a)
            second = criteria.with_tally(node, second, k, b)
            third = criteria.with_tally(node, third, k, c)
            fourth = criteria.with_tally(node, fourth, k, d)
        so_far = _better(so_far, first, node, ranks[0], at, features[0])
        if len(features) > 1:
            so_far = _better(so_far, second, node, ranks[1], at, features[1])
        if len(features) > 2:
            so_far = _better(so_far, third, node, ranks[2], at, features[2])
        if len(features) > 3:
            so_far = _better(so_far, fourth, node, ranks[3], at, features[3])
    return criteria.improved(best, so_far[0], so_far[1], so_far[2])
