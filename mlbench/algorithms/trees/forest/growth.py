"""One tree of a forest, grown depth first on a bootstrap sample."""

from typing import Any, NamedTuple, cast

import numpy as np

from mlbench.algorithms.trees.forest.cuts import Cut, ForestNode, no_cut
from mlbench.algorithms.trees.forest.dense import DenseSearch, dense_cut, new_dense_search
from mlbench.algorithms.trees.forest.sparse import SparseSearch, new_sparse_search, sparse_cut
from mlbench.algorithms.trees.forest.tables.search import (
    TableRanks,
    TableSearch,
    list_candidates,
    new_table_search,
    table_cut,
)
from mlbench.algorithms.trees.shared.ranks import DenseRanks, Ranks
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.random import below, next_word, uniform
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

# The columns of a grown tree's nodes. A leaf has feature -1, and its class for a child; if it is
# mixed, the number of classes plus its place among the mixed leaves. The right child follows the
# left one. A cut lies between the values of two rows.
FEATURE, CHILD, ROW_BELOW, ROW_ABOVE = range(4)
_START, _STOP = ROW_BELOW, ROW_ABOVE  # until a node is split, and in leaves: its span of the bag
_FAR = 2**31 - 1


class GrowthPlan(NamedTuple):
    """What all trees share. Rows come in order of class."""

    labels: np.ndarray
    class_ends: np.ndarray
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

    def __init__(self, ranks: Ranks | TableRanks, plan: GrowthPlan) -> None:
        count = len(plan.labels)
        self._plan = plan
        self._search: Any
        if isinstance(ranks, TableRanks):
            self._search = new_table_search(ranks, count, plan.classes)
        elif isinstance(ranks, DenseRanks):
            self._search = new_dense_search(ranks, plan.classes)
        else:
            self._search = new_sparse_search(ranks, plan.classes, plan.draws)
        kinds = [np.uint32, np.int32, np.uint32, np.int32, np.uint32, np.int32, np.int32, np.int32]
        self._bag = _Bag(*(aligned_empty((count + 2 * LANES,), kind) for kind in kinds))
        self._nodes = np.empty((2 * count, 4), np.int32)
        self._pending = np.empty(count + 1, np.int32)

    def grow(self, state: np.ndarray) -> GrownTree:
        """Its nodes last until the next tree is grown."""
        plan, bag = self._plan, self._bag
        self._nodes[0] = -1, 0, 0, _bootstrap(plan, bag, state)
        features = np.arange(plan.width + LANES, dtype=np.uint32)
        count, mixed, work = _grow(
            self._search, plan, bag, features, state, self._nodes, self._pending
        )
        nodes, shares = self._nodes[:count], np.zeros((mixed, plan.classes))
        if mixed:
            _share_out(plan, bag, nodes, shares)
        return GrownTree(nodes, shares, work)


@kernel
def _bootstrap(plan: GrowthPlan, bag: _Bag, state: np.ndarray) -> int:
    """Fill the bag, and return how many distinct rows it holds."""
    count, chances, weights = len(plan.labels), plan.chances, bag.held_weights
    for row in range(count + LANES):
        weights[row] = 0
    if len(chances) == 0:
        for draw in range(0, plan.sample_size, 2):  # two from each word
            word, half = next_word(state), Index(32)
            weights[(word >> half) * Index(count) >> half] += 1
            weights[Index(np.uint32(word)) * Index(count) >> half] += draw + 1 < plan.sample_size
    for _ in range(plan.sample_size if len(chances) else 0):
        target, row, last = uniform(state) * chances[-1], 0, count - 1
        while row < last:
            middle = (row + last) >> 1
            row, last = (middle + 1, last) if chances[middle] <= target else (row, middle)
        weights[row] += 1
    size = 0
    for at in range(0, count, LANES):
        some = simd.load(weights, at)
        shuffles.append(bag.weights, size, some, some > 0)
        size = shuffles.append(bag.rows, size, simd.positions() + at, some > 0)
    return size


@helper_by_type
def _list_candidates(search: Any, rows: Any, features: Any) -> Compiled:
    """Put the features that may be drawn first in `features`, and return their number."""
    if search.instance_class is TableSearch:
        return list_candidates
    return lambda search, rows, features: len(features) - LANES


@helper_by_type
def _find_cut(search: Any, node: Any, drawn: Any, ranks: Any) -> Compiled:
    searches = {TableSearch: table_cut, DenseSearch: dense_cut, SparseSearch: sparse_cut}
    return cast(Compiled, searches[search.instance_class])


@helper
def _open_node(plan: GrowthPlan, bag: _Bag, start: int, stop: int) -> ForestNode:
    i, present, total = start, 0, 0
    while i < stop:
        end_of_class = plan.class_ends[Index(plan.labels[bag.rows[Index(i)]])]
        weights, found = simd.cast(0, bag.weights), LANES
        while found == LANES:
            is_own = (simd.load(bag.rows, i) < end_of_class) & (simd.positions() < stop - i)
            weights += simd.select(is_own, simd.load(bag.weights, i), 0)
            simd.store(bag.classes, i - start, simd.cast(present, bag.classes))
            found = simd.count_bits(simd.bits(is_own))
            i += found
        weight = simd.total(weights)
        bag.class_ends[Index(present)], bag.class_weights[Index(present)] = i - start, weight
        present, total = present + 1, total + weight
    rows, ends, class_weights = (
        bag.rows[start:stop],
        bag.class_ends[:present],
        bag.class_weights[:present],
    )
    return ForestNode(
        rows, bag.weights[start:stop], bag.classes, ends, class_weights, total, plan.min_leaf
    )


@helper
def _partition(bag: _Bag, start: int, stop: int, cut: Cut) -> tuple[int, int, int]:
    """Move left rows to the front, in order. Return their number, and the rows beside the cut."""
    below, above = simd.cast(-_FAR, bag.ranks), simd.cast(_FAR, bag.ranks)
    row_below = row_above = simd.cast(0, bag.rows)
    # Whole vectors are stored, so the rows after the node are put back at the end.
    later_rows, later_weights = simd.load(bag.rows, stop), simd.load(bag.weights, stop)
    left, right = start, 0
    for at in range(start, stop, LANES):
        rows, weights = simd.load(bag.rows, at), simd.load(bag.weights, at)
        ranks, is_own = simd.load(bag.ranks, at - start), simd.positions() < stop - at
        is_left, is_right = is_own & (ranks <= cut.rank), is_own & (ranks > cut.rank)
        shuffles.append(bag.rows, left, rows, is_left)
        left = shuffles.append(bag.weights, left, weights, is_left)
        shuffles.append(bag.held_rows, right, rows, is_right)
        right = shuffles.append(bag.held_weights, right, weights, is_right)
        is_left, is_right = is_left & (ranks > below), is_right & (ranks < above)
        below, row_below = simd.select(is_left, ranks, below), simd.select(is_left, rows, row_below)
        above, row_above = (
            simd.select(is_right, ranks, above),
            simd.select(is_right, rows, row_above),
        )
    for at in range(0, right, LANES):
        simd.store(bag.rows, left + at, simd.load(bag.held_rows, at))
        simd.store(bag.weights, left + at, simd.load(bag.held_weights, at))
    simd.store(bag.rows, stop, later_rows)
    simd.store(bag.weights, stop, later_weights)
    highest = simd.lowest_bit(simd.bits(below == simd.largest(below)))
    lowest = simd.lowest_bit(simd.bits(above == simd.smallest(above)))
    return left - start, simd.lane(row_below, highest), simd.lane(row_above, lowest)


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
        width = _list_candidates(search, node.rows, features)
        while cut.feature < 0 and tried < width and stop - start >= 2 * plan.min_leaf:
            last = min(tried + plan.draws, width)
            for j in range(tried, last):
                other = j + below(state, width - j)
                features[j], features[other] = features[other], features[j]
            cut = _find_cut(search, node, features[tried:last], bag.ranks)
            work += (last - tried) * (stop - start)
            tried = last
        if cut.feature < 0:
            record[CHILD] = plan.classes + mixed
            mixed += 1
            continue
        left_rows, record[ROW_BELOW], record[ROW_ABOVE] = _partition(bag, start, stop, cut)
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
