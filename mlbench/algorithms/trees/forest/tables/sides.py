"""The impurity of 16 cuts at once, summed a class at a time. `cuts.py` defines it."""

from typing import Any

import numpy as np

from mlbench.algorithms.trees.forest.cuts import ROUNDING, Cut, ForestNode, real
from mlbench.algorithms.trees.shared.sorting import Signed
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd

# Each side's weight, and the weight of its pairs of rows from different classes.
Sides = tuple[Any, Any, Any, Any]


@helper
def no_sides() -> Sides:
    return real(0), real(0), real(0), real(0)


@helper
def with_class(sides: Sides, on_left: Any, weight: int) -> Sides:
    """After a class of this weight, of which `on_left` goes left."""
    left_weight, right_weight, left_pairs, right_pairs = sides
    left, right = real(on_left), real(weight - on_left)
    left_pairs = simd.fma(left, left_weight, left_pairs)
    right_pairs = simd.fma(right, right_weight, right_pairs)
    return left_weight + left, right_weight + right, left_pairs, right_pairs


@helper
def impurities(sides: Sides) -> Any:
    """NaN where a side is empty."""
    left_weight, right_weight, left_pairs, right_pairs = sides
    both = simd.fma(left_pairs, right_weight, right_pairs * left_weight)
    return both / (left_weight * right_weight)


@helper
def if_large_enough(found: Any, left_rows: Any, node: ForestNode) -> Any:
    is_allowed = simd.minimum(left_rows, len(node.rows) - left_rows) >= node.min_leaf
    return simd.select(is_allowed, found, np.inf)


@helper
def improved(best: Cut, least: Any, features: Any, ranks: Any) -> Cut:
    """`best`, or the best of 16 cuts whose impurities are `least`. None of those is NaN."""
    found = simd.smallest(least)
    if not found < best.impurity * (1 - ROUNDING):
        return best
    lane = simd.lowest_bit(simd.bits(least == found))
    feature, rank = simd.lane(simd.cast(features, np.int32), lane), simd.lane(ranks, lane)
    return Cut(np.float64(found), Signed(feature), Signed(rank))
