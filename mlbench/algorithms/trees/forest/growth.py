"""One tree of a forest, grown depth first on a bootstrap sample."""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest.cuts import Cut, ForestNode, no_cut
from mlbench.algorithms.trees.forest.dense import DenseSearch, dense_cut, new_dense_search
from mlbench.algorithms.trees.forest.sparse import new_sparse_search, sparse_cut
from mlbench.algorithms.trees.shared.ranks import DenseRanks, Ranks
from mlbench.algorithms.trees.shared.sorting import Index, Signed, position_of
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.random import below, uniform

# The columns of a grown tree's nodes. A leaf has feature -1, and its class for a child; if it is
# mixed, the number of classes plus its place among the mixed leaves. The right child follows the
# left one. A cut lies between the values of two rows.
FEATURE, CHILD, ROW_BELOW, ROW_ABOVE = range(4)
_START, _STOP = ROW_BELOW, ROW_ABOVE  # until a node is split, and in leaves: its span of the bag


class GrowthPlan(NamedTuple):
    """What all trees share. Rows come in order of class."""

    labels: np.ndarray
    chances: np.ndarray  # cumulative sample weights; empty if they are all equal
    sample_size: int
    classes: int
    width: int
    draws: int
    min_leaf: int


class GrownTree(NamedTuple):
    nodes: np.ndarray
    mixed_shares: np.ndarray
    work: int  # rows times features searched, summed over the nodes


class _Bag(NamedTuple):
    """The sample's rows and weights, each node's side by side, and room to split them."""

    rows: np.ndarray
    weights: np.ndarray
    held_rows: np.ndarray
    held_weights: np.ndarray
    classes: np.ndarray
    ranks: np.ndarray
    class_ends: np.ndarray
    class_weights: np.ndarray


class Grower:
    """One thread's buffers."""

    def __init__(self, ranks: Ranks, plan: GrowthPlan) -> None:
        count = len(plan.labels)
        self._plan = plan
        self._search = (
            new_dense_search(ranks, plan.classes)
            if isinstance(ranks, DenseRanks)
            else new_sparse_search(ranks, plan.classes, plan.draws)
        )
        kinds = [np.uint32, np.int32, np.uint32, np.int32, np.uint32, np.int32, np.int32, np.int32]
        self._bag = _Bag(*(np.empty(count, kind) for kind in kinds))
        self._nodes = np.empty((2 * count, 4), np.int32)
        self._pending = np.empty(count + 1, np.int32)

    def grow(self, state: np.ndarray) -> GrownTree:
        plan, bag = self._plan, self._bag
        self._nodes[0] = -1, 0, 0, _bootstrap(plan, bag, state)
        features = np.arange(plan.width, dtype=np.uint32)
        count, mixed, work = _grow(
            self._search, plan, bag, features, state, self._nodes, self._pending
        )
        nodes, shares = self._nodes[:count].copy(), np.zeros((mixed, plan.classes))
        _share_out(plan, bag, nodes, shares)
        return GrownTree(nodes, shares, work)


@kernel
def _bootstrap(plan: GrowthPlan, bag: _Bag, state: np.ndarray) -> int:
    """Fill the bag, and return how many distinct rows it holds."""
    count, chances, weights = len(plan.labels), plan.chances, bag.weights
    for row in range(count):
        weights[row] = 0
    for _ in range(plan.sample_size):
        if len(chances) == 0:
            row = below(state, count)
        else:
            target, row, last = uniform(state) * chances[-1], 0, count - 1
            while row < last:
                middle = (row + last) >> 1
                row, last = (middle + 1, last) if chances[middle] <= target else (row, middle)
        weights[row] += 1
    size = 0
    for row in range(count):
        bag.rows[size], weights[size] = row, weights[row]
        size += weights[row] > 0
    return size


@helper_by_type
def _find_cut(search: Any, node: Any, drawn: Any, ranks: Any) -> Compiled:
    return dense_cut if search.instance_class is DenseSearch else sparse_cut


@helper
def _open_node(plan: GrowthPlan, bag: _Bag, start: int, stop: int) -> ForestNode:
    rows, weights = bag.rows[start:stop], bag.weights[start:stop]
    i, present, total = Index(0), 0, 0
    while i < Index(len(rows)):
        label, weight = plan.labels[rows[i]], 0
        while i < Index(len(rows)) and plan.labels[rows[i]] == label:
            bag.classes[i] = present
            weight += weights[i]
            i += Index(1)
        bag.class_ends[present], bag.class_weights[present] = i, weight
        present, total = present + 1, total + weight
    ends, class_weights = bag.class_ends[:present], bag.class_weights[:present]
    return ForestNode(rows, weights, bag.classes, ends, class_weights, total, plan.min_leaf)


@helper
def _partition(node: ForestNode, bag: _Bag, cut: Cut) -> tuple[int, int, int]:
    """Move left rows to the front, in order. Return their number, and the rows beside the cut."""
    rows, weights = node.rows, node.weights
    left = right = Index(0)
    # Ranks counted from the cut wrap round, so the two rows beside it are the extremes.
    below_cut, above_cut = Index(0), ~Index(0)
    for i in range(len(rows)):
        row, weight, past = rows[i], weights[i], bag.ranks[i] - cut.rank - 1
        rows[left], weights[left] = row, weight
        bag.held_rows[right], bag.held_weights[right] = row, weight
        left += Index(past < 0)
        right += Index(past >= 0)
        word = Index(past << 32 | row)
        below_cut, above_cut = max(below_cut, word), min(above_cut, word)
    for at in range(right):
        rows[left + at], weights[left + at] = bag.held_rows[at], bag.held_weights[at]
    return Signed(left), Signed(position_of(below_cut)), Signed(position_of(above_cut))


@kernel
def _grow(
    search: Any,
    plan: GrowthPlan,
    bag: _Bag,
    features: np.ndarray,
    state: np.ndarray,
    nodes: np.ndarray,
    pending: np.ndarray,
) -> tuple[int, int, int]:
    """Grow from `nodes[0]`. Return the number of nodes and of mixed leaves, and the work."""
    pending[0] = 0
    waiting, count, mixed, work = 1, 1, 0, 0
    while waiting:
        waiting -= 1
        record = nodes[pending[waiting]]
        start, stop = record[_START], record[_STOP]
        record[FEATURE], record[CHILD] = -1, plan.labels[bag.rows[start]]
        if record[CHILD] == plan.labels[bag.rows[stop - 1]]:
            continue
        node = _open_node(plan, bag, start, stop)
        cut, tried = no_cut(), 0
        while cut.feature < 0 and tried < plan.width and stop - start >= 2 * plan.min_leaf:
            last = min(tried + plan.draws, plan.width)
            for j in range(tried, last):
                other = j + below(state, plan.width - j)
                features[j], features[other] = features[other], features[j]
            cut = _find_cut(search, node, features[tried:last], bag.ranks)
            work += (last - tried) * (stop - start)
            tried = last
        if cut.feature < 0:
            record[CHILD] = plan.classes + mixed
            mixed += 1
            continue
        left_rows, record[ROW_BELOW], record[ROW_ABOVE] = _partition(node, bag, cut)
        record[FEATURE], record[CHILD] = cut.feature, count
        nodes[count, _START], nodes[count, _STOP] = start, start + left_rows
        nodes[count + 1, _START], nodes[count + 1, _STOP] = start + left_rows, stop
        pending[waiting], pending[waiting + 1] = count + 1, count
        waiting, count = waiting + 2, count + 2
    return count, mixed, work


@kernel
def _share_out(plan: GrowthPlan, bag: _Bag, nodes: np.ndarray, shares: np.ndarray) -> None:
    """Fill in each class's share of each mixed leaf."""
    for record in nodes:
        if record[FEATURE] < 0 and record[CHILD] >= plan.classes:
            leaf, total = shares[record[CHILD] - plan.classes], 0
            for i in range(record[_START], record[_STOP]):
                leaf[plan.labels[bag.rows[i]]] += bag.weights[i]
                total += bag.weights[i]
            for k in range(plan.classes):
                leaf[k] /= total
