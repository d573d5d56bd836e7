"""A node of a growing tree, and the exact search for its best cut among rows in rank order.

A side's impurity is the weight of its pairs of rows from different classes, over its own weight:
half its Gini index times its weight. That form has no subtraction to lose digits in.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.shared.sorting import TALLY_SIZE, Signed, key_of, position_of
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd

# Vectors hold impurities as float32. Two that differ by a smaller share than this are a tie.
ROUNDING = 1e-6


class ForestNode(NamedTuple):
    """Rows come in order of class, and only the classes that are present are numbered."""

    rows: np.ndarray
    weights: np.ndarray  # how often the bootstrap drew each row
    classes: np.ndarray
    class_ends: np.ndarray
    class_weights: np.ndarray
    weight: int
    min_leaf: int


class Cut(NamedTuple):
    """Rows whose rank on `feature` is at most `rank` go left."""

    impurity: float
    feature: int
    rank: int


class Sorter(NamedTuple):
    """Room to sort rows by rank, and for the class weights of the rows before them."""

    words: np.ndarray
    spare: np.ndarray
    tally: np.ndarray
    left: np.ndarray


def new_sorter(words: int, rows: int, classes: int) -> Sorter:
    return Sorter(
        np.empty(words + 1, np.int64),
        np.empty(rows, np.int64),
        np.empty(TALLY_SIZE, np.uint32),
        np.empty(classes, np.int64),
    )


@helper
def ranks_of(block: np.ndarray, i: int) -> Any:
    """Row i's ranks on a block's 16 features."""
    return simd.cast(simd.load(block, (i, 0)), np.int32)


@helper
def real(value: Any) -> Any:
    return simd.cast(value, np.float32)


@helper
def no_cut() -> Cut:
    return Cut(np.inf, Signed(-1), Signed(0))


@helper
def best_cut(
    node: ForestNode, feature: int, words: np.ndarray, left: np.ndarray, left_rows: int, best: Cut
) -> Cut:
    """Improve on `best` by a cut just before, among or just after some rows.

    `words` holds their ranks and positions in the node, sorted, and is not empty. The `left_rows`
    rows of lower rank have the class weights `left`, which this overwrites. Their number matters
    only if `min_leaf` is above 1: an empty side has an impurity of NaN, which never wins.
    """
    left_pairs = right_pairs = left_weight = right_weight = 0
    for k in range(len(node.class_weights)):
        right = node.class_weights[k] - left[k]
        left_pairs += left[k] * left_weight
        right_pairs += right * right_weight
        left_weight += left[k]
        right_weight += right
    least, chosen = best.impurity, 0
    previous = key_of(words[0]) - 1
    fewest = node.min_leaf if node.min_leaf > 1 else 0
    for i in range(len(words) + 1):
        rank = key_of(words[i]) if i < len(words) else previous + 1
        smaller_side = min(left_rows + i, len(node.rows) - left_rows - i)
        impurity = left_pairs / left_weight + right_pairs / right_weight
        if (rank != previous) & (smaller_side >= fewest) & (impurity < least):
            least, chosen = impurity, previous
        if i < len(words):
            position = position_of(words[i])
            k, weight = node.classes[position], node.weights[position]
            left_pairs += weight * (left_weight - left[k])
            right_pairs -= weight * (right_weight - node.class_weights[k] + left[k])
            left[k] += weight
            left_weight += weight
            right_weight -= weight
            previous = rank
    return Cut(least, Signed(feature), chosen) if least < best.impurity else best
