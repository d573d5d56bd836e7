"""A node of a growing C4.5 tree: its rows, and its own share of every sorted column."""

import math
from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.c45.levels import Levels
from mlbench.algorithms.trees.c45.model import SLACK, errors_of, total_of
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.vectors.simd import LANES

FEATURE, START, STOP = range(3)


class SplitRules(NamedTuple):
    """What all nodes share."""

    classes: int
    min_leaf: float
    min_side_share: float  # of the known weight, that a numeric cut must leave on each side
    declared: np.ndarray  # each column's number of nominal values; 0 if it is numeric
    averaged: np.ndarray  # whether its gain counts towards the average
    levels: Levels
    bits: np.ndarray  # n·log2(n) for every n up to the number of rows


class C45Node(NamedTuple):
    """Rows are numbered afresh in each node, which keeps `labels` and `weights` in cache."""

    labels: np.ndarray
    weights: np.ndarray
    spans: np.ndarray  # for each column that may still split: FEATURE, and its entries' START, STOP
    words: np.ndarray  # as in `SortedColumns`


class NodeSummary(NamedTuple):
    """A node's totals and, if all its rows weigh 1, tables that replace the logarithms of a scan.

    Moving the c-th row of class k across a cut adds `steps[class_starts[k] + c]` bits to its gain.
    With n rows across, `side_bits[n]` come off; that is infinite if a side is too small.
    """

    class_weights: np.ndarray
    weight: float
    splittable: bool
    unweighted: bool
    class_starts: np.ndarray
    steps: np.ndarray
    side_bits: np.ndarray


@helper
def bits_of(weight: float) -> float:
    return weight * math.log2(weight) if weight >= SLACK else 0.0


@helper
def min_side(rules: SplitRules, known: float) -> float:
    """The weight that each side of a numeric cut must exceed."""
    wanted = rules.min_side_share * known
    return (rules.min_leaf if wanted - rules.min_leaf < SLACK else min(wanted, 25.0)) - SLACK


@allocating_kernel
def summarise(labels: np.ndarray, weights: np.ndarray, rules: SplitRules) -> NodeSummary:
    class_weights = np.empty(rules.classes)
    unweighted = _weigh_classes(labels, weights, class_weights)
    weight = total_of(class_weights)
    splittable = weight >= 2 * rules.min_leaf - SLACK and errors_of(class_weights) >= SLACK
    size = len(labels) + 1 + LANES if splittable and unweighted else 0
    starts, steps, side_bits = np.empty(rules.classes, np.uint32), np.empty(size), np.empty(size)
    summary = NodeSummary(class_weights, weight, splittable, unweighted, starts, steps, side_bits)
    if size:
        _tabulate(summary, rules)
    return summary


@kernel
def _weigh_classes(labels: np.ndarray, weights: np.ndarray, class_weights: np.ndarray) -> bool:
    """Fill in `class_weights`, and return whether every row weighs 1."""
    for k in range(len(class_weights)):
        class_weights[k] = 0
    unweighted = True
    for i in range(len(labels)):
        class_weights[labels[i]] += weights[i]
        unweighted &= weights[i] == 1
    return unweighted


@kernel
def _tabulate(summary: NodeSummary, rules: SplitRules) -> None:
    bits, count = rules.bits, 0
    for k in range(rules.classes):
        size = int(summary.class_weights[k])
        summary.class_starts[k] = count
        for c in range(size):
            summary.steps[count + c] = (bits[c + 1] - bits[c]) - (
                bits[size - c] - bits[size - c - 1]
            )
        count += size
    least = min_side(rules, summary.weight)
    for n in range(count + 1):
        allowed = min(n, count - n) > least
        summary.side_bits[n] = bits[n] + bits[count - n] - bits[count] if allowed else np.inf
