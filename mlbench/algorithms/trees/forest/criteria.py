"""A node of a growing tree, and the two criteria that judge its cuts. Both sum a few whole-number
tallies over one side of a cut, so that every search serves either.

Gini has a tally for each class: its weight. A side's impurity is the weight of its pairs of rows
from different classes, over its own weight. That form has no subtraction to lose digits in.

Squared error has two: the weight, and the weighted deviations from the node's mean, in units that
fill 30 bits. If those sum to S on one side, the error falls in proportion to S² over the product
of the sides' weights. Its impurity is the inverse of that.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from mlbench.algorithms.trees.shared.sorting import Index, Signed
from mlbench.kernels.jit import Compiled, helper, helper_by_type
from mlbench.kernels.vectors import simd

# Vectors hold impurities as float32. Two that differ by a smaller share than this are a tie.
ROUNDING = 1e-6

# What a criterion keeps of 16 cuts as it goes through the tallies.
Sides = tuple[Any, Any, Any, Any]


class ForestNode(NamedTuple):
    """Rows come in order of target. Only the classes that are present are numbered."""

    rows: np.ndarray
    weights: np.ndarray  # how often the bootstrap drew each row, or its own in whole numbers
    classes: np.ndarray
    ends: np.ndarray  # of each tally's rows
    totals: np.ndarray  # of each tally
    weight: int
    min_leaf: int
    deviations: Any  # None for classes


class Cut(NamedTuple):
    """Rows whose rank on `feature` is at most `rank` go left."""

    impurity: float
    feature: int
    rank: int


def has_classes(kind: Any) -> bool:
    """For `helper_by_type`: whether the last field of this numba tuple type is None."""
    return kind[-1] is types.none


@helper
def real(value: Any) -> Any:
    return simd.cast(value, np.float32)


@helper
def no_cut() -> Cut:
    return Cut(np.inf, Signed(-1), Signed(0))


@helper_by_type
def tallied(node: Any, k: Any, i: Any) -> Compiled:
    """The first row of tally k, if the tally before ended at row i, and what each row adds."""
    if has_classes(node):
        return lambda node, k, i: (i, node.weights)
    return lambda node, k, i: (Index(0), node.deviations if k else node.weights)


@helper_by_type
def add_row(node: Any, i: Any, sign: Any, sums: Any, stride: Any) -> Compiled:
    """Add row i to the tallies, which lie `stride` apart in `sums`."""

    def gini(node: ForestNode, i: int, sign: int, sums: np.ndarray, stride: int) -> None:
        sums[Index(node.classes[i]) * Index(stride)] += sign * node.weights[i]

    def squared(node: ForestNode, i: int, sign: int, sums: np.ndarray, stride: int) -> None:
        sums[0] += sign * node.weights[i]
        sums[Index(stride)] += sign * node.deviations[i]

    return gini if has_classes(node) else squared


@helper
def no_sides() -> Sides:
    return real(0), real(0), real(0), real(0)


@helper_by_type
def with_tally(node: Any, sides: Any, k: Any, on_left: Any) -> Compiled:
    """After tally k, of which `on_left` goes left."""

    def gini(node: ForestNode, sides: Sides, k: int, on_left: Any) -> Sides:
        left_weight, right_weight, left_pairs, right_pairs = sides
        left, right = real(on_left), real(node.totals[k] - on_left)
        left_pairs = simd.fma(left, left_weight, left_pairs)
        right_pairs = simd.fma(right, right_weight, right_pairs)
        return left_weight + left, right_weight + right, left_pairs, right_pairs

    def squared(node: ForestNode, sides: Sides, k: int, on_left: Any) -> Sides:
        return sides[2], sides[3], real(on_left), real(node.totals[k] - on_left)

    return gini if has_classes(node) else squared


@helper_by_type
def impurities(node: Any, sides: Any) -> Compiled:
    """NaN where a side is empty."""

    def gini(node: ForestNode, sides: Sides) -> Any:
        left_weight, right_weight, left_pairs, right_pairs = sides
        both = simd.fma(left_pairs, right_weight, right_pairs * left_weight)
        return both / (left_weight * right_weight)

    def squared(node: ForestNode, sides: Sides) -> Any:
        weights = sides[0] * sides[1]
        return weights / simd.fma(sides[2], sides[2], simd.minimum(weights, 1))

    return gini if has_classes(node) else squared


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


@helper
def pairs_of(node: ForestNode, left: np.ndarray) -> tuple[int, int, int, int]:
    """Gini's `Sides` for one cut, with these tallies on its left. Squared error ignores them."""
    left_pairs = right_pairs = left_weight = right_weight = 0
    for k in range(len(node.totals)):
        right = node.totals[k] - left[k]
        left_pairs += left[k] * left_weight
        right_pairs += right * right_weight
        left_weight += left[k]
        right_weight += right
    return left_weight, right_weight, left_pairs, right_pairs


@helper_by_type
def move_left(node: Any, i: Any, left: Any, pairs: Any) -> Compiled:
    """Add row i to the tallies in `left`, and return their new `pairs_of`."""

    def gini(node: ForestNode, i: int, left: np.ndarray, pairs: Any) -> Any:
        (left_weight, right_weight, left_pairs, right_pairs), k = pairs, node.classes[i]
        weight = node.weights[i]
        left_pairs += weight * (left_weight - left[k])
        right_pairs -= weight * (right_weight - node.totals[k] + left[k])
        left[k] += weight
        return left_weight + weight, right_weight - weight, left_pairs, right_pairs

    def squared(node: ForestNode, i: int, left: np.ndarray, pairs: Any) -> Any:
        add_row(node, i, 1, left, 1)
        return pairs

    return gini if has_classes(node) else squared


@helper_by_type
def impurity_of(node: Any, left: Any, pairs: Any) -> Compiled:
    """`impurities` for one cut."""

    def squared(node: ForestNode, left: np.ndarray, pairs: Any) -> float:
        weights = left[0] * (node.weight - left[0])
        return weights / (left[1] * left[1] + min(weights, 1))

    if has_classes(node):
        return lambda node, left, pairs: pairs[2] / pairs[0] + pairs[3] / pairs[1]
    return squared
