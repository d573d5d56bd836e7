"""A C4.5 tree as flat arrays, and the walk that takes a row to its class shares."""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.shared.inputs import value_at
from mlbench.algorithms.trees.shared.packed import NODE, PackedTrees
from mlbench.algorithms.trees.shared.sorting import Signed
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import Rows, frozen

# J48 takes weights and gains this close to be equal.
SLACK = 1e-6
MISSING = -1


class FlatTree(NamedTuple):
    """Node 0 is the root. A node's branches are consecutive nodes, and a leaf has none."""

    features: np.ndarray
    first_children: np.ndarray
    branches: np.ndarray
    thresholds: np.ndarray  # NaN at a nominal split, which has a branch for each value
    class_weights: np.ndarray  # (nodes, classes), of the training rows that reach the node


@helper
def branch_taken(value: float, threshold: float, branches: int) -> int:
    """A nominal code that was not declared counts as missing."""
    if threshold == threshold:
        return Signed(value > threshold) if value == value else MISSING
    return Signed(value) if 0 <= value < branches and value == np.floor(value) else MISSING


@helper
def total_of(weights: np.ndarray) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k]
    return total


@helper
def errors_of(class_weights: np.ndarray) -> float:
    """The weight outside the heaviest class."""
    heaviest = 0.0
    for k in range(len(class_weights)):
        heaviest = max(heaviest, class_weights[k])
    return total_of(class_weights) - heaviest


def reachable(tree: FlatTree) -> FlatTree:
    """The nodes that pruning left, level by level."""
    order = np.zeros(len(tree.features), np.int64)
    kept = FlatTree(*(field[order[: _list_by_level(tree, order)]] for field in tree))
    leaves = kept.branches == 0
    kept.first_children[:] = 1 + np.cumsum(kept.branches) - kept.branches
    kept.features[leaves], kept.first_children[leaves], kept.thresholds[leaves] = -1, -1, np.nan
    return kept


def as_packed(tree: FlatTree) -> PackedTrees | None:
    """The tree packed for a quicker walk by rows without NaN, unless it has a nominal split."""
    inner = tree.branches > 0
    if np.isnan(tree.thresholds[inner]).any():
        return None
    nodes = np.zeros(len(inner), NODE)
    nodes["threshold"] = np.where(inner, tree.thresholds, np.inf)
    nodes["feature"][inner] = tree.features[inner]
    nodes["child"] = np.where(inner, tree.first_children, np.arange(len(inner)))
    weights, first = tree.class_weights[~inner], np.zeros(1, np.int64)
    mixed = np.count_nonzero(weights, axis=1) > 1
    outcomes = np.zeros(len(inner), np.uint32)
    outcomes[~inner] = np.where(
        mixed, weights.shape[1] + mixed.cumsum() - 1, weights.argmax(axis=1)
    )
    shares = weights[mixed] / weights[mixed].sum(axis=1, keepdims=True)
    return PackedTrees(nodes, outcomes, first, shares, first)


def class_shares(tree: FlatTree, rows: Rows) -> np.ndarray:
    tree = FlatTree(*map(frozen, tree))
    totals = tree.class_weights.sum(axis=1)
    shares = np.zeros((rows.shape[0], tree.class_weights.shape[1]))

    def walk(start: int, stop: int) -> None:
        nodes, parts = np.empty(len(totals), np.int64), np.empty(len(totals))
        _walk(tree, totals, rows, nodes, parts, shares, start, stop)

    over_range(walk, len(shares), cost=1000)
    return shares


@kernel
def _list_by_level(tree: FlatTree, order: np.ndarray) -> int:
    done, count = 0, 1
    while done < count:
        for branch in range(tree.branches[order[done]]):
            order[count] = tree.first_children[order[done]] + branch
            count += 1
        done += 1
    return count


@kernel
def _walk(
    tree: FlatTree,
    totals: np.ndarray,
    rows: Rows,
    nodes: np.ndarray,
    parts: np.ndarray,
    shares: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """`nodes` and `parts` are a stack of the places where fractions of the row wait."""
    for i in range(start, stop):
        nodes[0], parts[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, part, branch = nodes[waiting], parts[waiting], 0
            while tree.branches[node]:
                value = value_at(rows, i, tree.features[node])
                branch = branch_taken(value, tree.thresholds[node], tree.branches[node])
                # A branch that no training row took predicts from its parent.
                if branch == MISSING or totals[tree.first_children[node] + branch] < SLACK:
                    break
                node = tree.first_children[node] + branch
            if branch == MISSING:
                first = tree.first_children[node]
                for child in range(first, first + tree.branches[node]):
                    if totals[child] >= SLACK:
                        nodes[waiting], parts[waiting] = child, part * totals[child] / totals[node]
                        waiting += 1
            else:
                for k in range(shares.shape[1]):
                    shares[i, k] += part * tree.class_weights[node, k] / totals[node]
