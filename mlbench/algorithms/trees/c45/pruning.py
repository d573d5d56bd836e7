"""Cutting a grown tree back: collapsing useless subtrees, then pruning on estimated errors."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.c45.model import (
    MISSING,
    SLACK,
    FlatTree,
    branch_taken,
    errors_of,
    total_of,
)
from mlbench.algorithms.trees.shared.inputs import value_at
from mlbench.algorithms.trees.shared.sorting import Signed
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.rows import Rows

_LEAST_SAVING = 1e-3
# The simpler tree wins unless its estimate is this many errors worse.
_ALLOWANCE = 0.1 + SLACK


class _Pruning(NamedTuple):
    tree: FlatTree
    labels: np.ndarray
    confidence: float
    deviations: float  # the normal deviate with that confidence above it
    complete: bool  # whether no value is missing
    estimates: np.ndarray  # of each pruned subtree's errors
    sizes: np.ndarray  # the rows that reach each node


class _Sample(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray


def collapse(tree: FlatTree) -> None:
    """Make a leaf of each subtree that gets no more training rows right than a leaf would."""
    _collapse(tree, np.empty(len(tree.features)))


def prune(
    tree: FlatTree,
    X: Rows,
    labels: np.ndarray,
    weights: np.ndarray,
    confidence: float,
    complete: bool,
) -> None:
    count, deviations = len(tree.features), -NormalDist().inv_cdf(confidence)
    estimates, sizes = np.zeros(count), np.zeros(count, np.int64)
    pruning = _Pruning(tree, labels, float(confidence), deviations, complete, estimates, sizes)
    _prune(pruning, X, _Sample(np.arange(len(labels), dtype=np.uint32), weights.copy()))


@kernel
def _collapse(tree: FlatTree, errors: np.ndarray) -> None:
    for node in range(len(errors) - 1, -1, -1):  # children come after their parents
        first, own = tree.first_children[node], errors_of(tree.class_weights[node])
        errors[node] = (
            total_of(errors[first : first + tree.branches[node]]) if tree.branches[node] else own
        )
        if errors[node] >= own - _LEAST_SAVING:
            tree.branches[node] = 0


@helper
def _upper_limit(pruning: _Pruning, weight: float, errors: float) -> float:
    """Wilson's upper limit on the errors, with a continuity correction. For 1 error or more."""
    if errors + 0.5 >= weight:
        return max(weight, errors)
    z, rate = pruning.deviations, (errors + 0.5) / weight
    spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
    return weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight)


@kernel
def _leaf_estimate(pruning: _Pruning, class_weights: np.ndarray) -> float:
    weight, errors = total_of(class_weights), errors_of(class_weights)
    if weight < SLACK:
        return 0.0
    if errors >= 1:
        return _upper_limit(pruning, weight, errors)
    flawless = weight * (1 - pruning.confidence ** (1 / weight))
    return flawless + errors * (_upper_limit(pruning, weight, 1.0) - flawless)


@helper
def _add_up(pruning: _Pruning, sample: _Sample, class_weights: np.ndarray) -> None:
    for i in range(len(sample.rows)):
        class_weights[pruning.labels[sample.rows[i]]] += sample.weights[i]


@allocating_kernel
def _split(tree: FlatTree, X: Rows, node: int, sample: _Sample) -> tuple[_Sample, np.ndarray]:
    """The sample in order of branch, and where each branch's rows start.

    It is reordered in place unless some rows, with a missing value, have to go down every branch.
    """
    rows, weights = sample
    feature, threshold, branches = tree.features[node], tree.thresholds[node], tree.branches[node]
    taken, starts = np.empty(len(rows), np.int64), np.empty(branches + 2, np.int64)
    shares, ends = np.empty(branches), starts[1:]
    for branch in range(branches):
        shares[branch], ends[branch] = 0, 0
    for i in range(len(rows)):
        taken[i] = branch_taken(value_at(X, rows[i], feature), threshold, branches)
    missing = 0
    for i in range(len(rows)):
        if taken[i] == MISSING:
            missing += 1
        else:
            shares[taken[i]] += weights[i]
            ends[taken[i]] += 1
    known, size, starts[0] = total_of(shares), 0, 0
    for branch in range(branches):
        shares[branch] = shares[branch] / known if known >= SLACK else 1 / branches
        ends[branch], size = size, size + ends[branch] + missing * (shares[branch] > SLACK)
    dealt = _Sample(np.empty(size, np.uint32), np.empty(size))
    for i in range(len(rows)):
        if taken[i] != MISSING:
            dealt.rows[ends[taken[i]]], dealt.weights[ends[taken[i]]] = rows[i], weights[i]
            ends[taken[i]] += 1
            continue
        for branch in range(branches):
            if shares[branch] > SLACK:
                dealt.rows[ends[branch]] = rows[i]
                dealt.weights[ends[branch]] = weights[i] * shares[branch]
                ends[branch] += 1
    if missing:
        return dealt, starts
    for i in range(size):
        rows[i], weights[i] = dealt.rows[i], dealt.weights[i]
    return sample, starts


@allocating_kernel
def _estimate_if_raised(
    pruning: _Pruning, X: Rows, node: int, child: int, sample: _Sample
) -> float:
    """The child's estimated errors, if all the rows of its parent `node` came to it."""
    tree = pruning.tree
    if pruning.complete:
        # The child's own rows would land where they are, so only its siblings' need sending.
        own, before = pruning.sizes[child], 0
        for sibling in range(tree.first_children[node], child):
            before += pruning.sizes[sibling]
        others = _Sample(
            np.empty(len(sample.rows) - own, np.uint32), np.empty(len(sample.rows) - own)
        )
        for i in range(len(others.rows)):
            at = i if i < before else i + own
            others.rows[i], others.weights[i] = sample.rows[at], sample.weights[at]
        sample = others
    class_weights = np.empty(tree.class_weights.shape[1])
    estimate, pending = 0.0, [(child, sample)]
    while len(pending):
        place, arrived = pending.pop()
        if len(arrived.rows) == 0:
            estimate += pruning.estimates[place] * pruning.complete
        elif tree.branches[place] == 0:
            for k in range(len(class_weights)):
                class_weights[k] = tree.class_weights[place, k] * pruning.complete
            _add_up(pruning, arrived, class_weights)
            estimate += _leaf_estimate(pruning, class_weights)
        else:
            (rows, weights), starts = _split(tree, X, place, arrived)
            for branch in range(tree.branches[place]):
                part = slice(starts[branch], starts[branch + 1])
                pending.append(
                    (tree.first_children[place] + branch, _Sample(rows[part], weights[part]))
                )
    return estimate


@helper
def _largest_child(tree: FlatTree, node: int) -> int:
    """The last, if several tie."""
    largest, most = tree.first_children[node], 0.0
    for child in range(largest, largest + tree.branches[node]):
        weight = total_of(tree.class_weights[child])
        if weight > most - SLACK:
            largest, most = child, weight
    return largest


@allocating_kernel
def _prune(pruning: _Pruning, X: Rows, everything: _Sample) -> None:
    """Visit each node twice: to hand its rows down, and to judge it after its children."""
    tree, estimates = pruning.tree, pruning.estimates
    pending = [(Signed(0), everything, False)]
    while len(pending):
        node, sample, judge = pending.pop()
        first, branches = tree.first_children[node], tree.branches[node]
        class_weights = tree.class_weights[node]
        if not judge:
            for k in range(len(class_weights)):
                class_weights[k] = 0
            _add_up(pruning, sample, class_weights)
            estimates[node], pruning.sizes[node] = (
                _leaf_estimate(pruning, class_weights),
                len(sample.rows),
            )
            if branches:
                pending.append((node, sample, True))
                (rows, weights), starts = _split(tree, X, node, sample)
                for branch in range(branches):
                    part = slice(starts[branch], starts[branch + 1])
                    pending.append((first + branch, _Sample(rows[part], weights[part]), False))
            continue
        largest = _largest_child(tree, node)
        as_leaf, as_it_is = estimates[node], total_of(estimates[first : first + branches])
        raised = _estimate_if_raised(pruning, X, node, largest, sample)
        if as_leaf < min(as_it_is, raised) + _ALLOWANCE:
            tree.branches[node] = 0
        elif raised < as_it_is + _ALLOWANCE:
            tree.features[node], tree.thresholds[node] = (
                tree.features[largest],
                tree.thresholds[largest],
            )
            tree.first_children[node] = tree.first_children[largest]
            tree.branches[node] = tree.branches[largest]
            pending.append((node, sample, False))
        else:
            estimates[node] = as_it_is
