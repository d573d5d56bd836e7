"""One tree, grown depth first. Each node takes the best cut on the features that it draws."""

from typing import Any, NamedTuple, cast

import numpy as np

from mlbench.algorithms.trees.forest import bags
from mlbench.algorithms.trees.forest.bags import Bag, GrowthPlan
from mlbench.algorithms.trees.forest.criteria import no_cut
from mlbench.algorithms.trees.forest.dense import DenseSearch, dense_cut, new_dense_search
from mlbench.algorithms.trees.forest.random_cuts import RandomSearch, new_random_search, random_cut
from mlbench.algorithms.trees.forest.sparse import SparseSearch, new_sparse_search, sparse_cut
from mlbench.algorithms.trees.forest.tables.search import (
    TableRanks,
    TableSearch,
    choose_table_cut,
    list_candidates,
    new_table_search,
)
from mlbench.algorithms.trees.shared.ranks import Ranks, SparseRanks
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.random import draw_to_front
from mlbench.kernels.vectors.simd import LANES

# The columns of a grown tree's nodes. A leaf has feature -1, and its class for a child; if it is
# mixed or holds quantities, the number of outputs plus its place among such leaves. The right child
# follows the left one. A cut lies between the values of two rows.
FEATURE, CHILD, ROW_BELOW, ROW_ABOVE = range(4)
_START, _STOP = ROW_BELOW, ROW_ABOVE  # until a node is split, and in leaves: its span of the bag
_DEFERRED = -2  # in place of a feature, with its depth for a child
_FEWEST_SUBTREES, _MOST_SUBTREES = 5, 40  # a deferred node has between 1/40 and 1/5 of the rows


class GrownTree(NamedTuple):
    nodes: np.ndarray
    leaf_values: np.ndarray
    work: int  # rows times features searched, summed over the nodes

    def copy(self) -> GrownTree:
        return self._replace(nodes=self.nodes.copy())


class DeferredNode(NamedTuple):
    """A node that is left to be grown as a tree of its own, so that threads can share one tree."""

    place: int
    depth: int
    rows: np.ndarray
    weights: np.ndarray


class Grower:
    """One thread's buffers. `state` is that of the latest tree's random numbers."""

    def __init__(self, ranks: Ranks | TableRanks, plan: GrowthPlan, has_random_cuts: bool) -> None:
        count, tallies = len(plan.labels), max(plan.outputs, 2)
        self._plan, self._bag, self.state = plan, bags.new_bag(count), np.empty(4, np.uint64)
        self._search: Any
        if isinstance(ranks, TableRanks):
            self._search = new_table_search(ranks, count, tallies)
        elif isinstance(ranks, SparseRanks):
            state = self.state[: None if has_random_cuts else 0]
            self._search = new_sparse_search(ranks, tallies, plan.draws, state)
        elif has_random_cuts:
            self._search = new_random_search(ranks.by_row, self.state)
        else:
            self._search = new_dense_search(ranks, tallies)
        self._shuffles = not (isinstance(self._search, RandomSearch) and plan.draws == plan.width)
        self._nodes = np.empty((2 * count, 4), np.int32)
        self._pending = np.empty((count + 1, 2), np.int32)

    def grow(self, state: np.ndarray, defers: bool = False) -> GrownTree:
        """Its nodes last until the next tree is grown. If it `defers`, some are left unsplit."""
        self.state[:] = state
        count = bags.fill_bag(self._plan, self._bag, self.state)
        return self._grow(count, 0, (count // _MOST_SUBTREES, count // _FEWEST_SUBTREES * defers))

    def deferred_nodes(self, tree: GrownTree) -> list[DeferredNode]:
        """Those of the latest tree, the largest first."""
        found = []
        for place in np.flatnonzero(tree.nodes[:, FEATURE] == _DEFERRED):
            _, depth, start, stop = tree.nodes[place].tolist()
            rows, weights = self._bag.rows[start:stop].copy(), self._bag.weights[start:stop].copy()
            found.append(DeferredNode(int(place), depth, rows, weights))
        return sorted(found, key=lambda node: -len(node.rows))

    def grow_subtree(self, node: DeferredNode, state: np.ndarray) -> GrownTree:
        self.state[:], count = state, len(node.rows)
        self._bag.rows[:count], self._bag.weights[:count] = node.rows, node.weights
        return self._grow(count, node.depth, (0, 0)).copy()

    def _grow(self, rows: int, depth: int, deferred_sizes: tuple[int, int]) -> GrownTree:
        plan, bag, nodes, pending = self._plan, self._bag, self._nodes, self._pending
        nodes[0], pending[0] = (-1, 0, 0, rows), (0, depth)
        drawing = np.arange(plan.width + LANES, dtype=np.uint32), self.state, self._shuffles
        count, mixed, work = _grow(self._search, plan, bag, drawing, deferred_sizes, nodes, pending)
        values = np.zeros((mixed, plan.outputs))
        if mixed:
            _fill_leaves(plan, bag, nodes[:count], values)
        return GrownTree(nodes[:count], values, work)


def with_subtrees(
    top: GrownTree, deferred: list[DeferredNode], subtrees: list[GrownTree]
) -> GrownTree:
    """One tree, with each subtree in the place of its deferred node."""
    (leaves, outputs), count = top.leaf_values.shape, len(top.nodes)
    for node, (nodes, values, _) in zip(deferred, subtrees):
        children = nodes[:, CHILD]
        children += np.where(nodes[:, FEATURE] >= 0, count - 1, leaves * (children >= outputs))
        top.nodes[node.place], count, leaves = (
            nodes[0],
            count + len(nodes) - 1,
            leaves + len(values),
        )
    return GrownTree(
        np.concatenate([top.nodes, *(tree.nodes[1:] for tree in subtrees)]),
        np.concatenate([tree.leaf_values for tree in (top, *subtrees)]),
        sum(tree.work for tree in (top, *subtrees)),
    )


@helper_by_type
def _list_candidates(search: Any, rows: Any, features: Any) -> Compiled:
    """Put the features that may be drawn first in `features`, and return their number."""
    if search.instance_class is TableSearch:
        return list_candidates
    return lambda search, rows, features: len(features) - LANES


@helper_by_type
def _find_cut(search: Any, node: Any, drawn: Any, ranks: Any) -> Compiled:
    if search.instance_class is TableSearch:
        return choose_table_cut(search)
    searches = {RandomSearch: random_cut, DenseSearch: dense_cut, SparseSearch: sparse_cut}
    return cast(Compiled, searches[search.instance_class])


@kernel
def _grow(
    search: Any,
    plan: GrowthPlan,
    bag: Bag,
    drawing: tuple[np.ndarray, np.ndarray, bool],
    deferred_sizes: tuple[int, int],
    nodes: np.ndarray,
    pending: np.ndarray,
) -> tuple[int, int, int]:
    """Grow from `nodes[0]`. Return the number of nodes and of leaves with values, and the work."""
    features, state, shuffles = drawing
    waiting, count, mixed, work = 1, 1, 0, 0
    while waiting:
        waiting -= 1
        record, depth = nodes[pending[waiting, 0]], pending[waiting, 1]
        start, stop = record[_START], record[_STOP]
        record[FEATURE], record[CHILD] = -1, plan.labels[bag.rows[start]]
        is_pure = record[CHILD] == plan.labels[bag.rows[stop - 1]]
        if is_pure and len(plan.class_ends):
            continue
        if deferred_sizes[0] <= stop - start <= deferred_sizes[1]:
            record[FEATURE], record[CHILD] = _DEFERRED, depth
            continue
        cut, tried = no_cut(), 0
        if not is_pure and stop - start >= plan.min_split and depth < plan.max_depth:
            node = bags.open_node(plan, bag, start, stop)
            width = _list_candidates(search, node.rows, features)
            while cut.feature < 0 and tried < width:
                last = min(tried + plan.draws, width)
                if shuffles:
                    draw_to_front(state, features[tried:width], last - tried)
                cut = _find_cut(search, node, features[tried:last], bag.ranks)
                work += (last - tried) * (stop - start)
                tried = last
        if cut.feature < 0:
            record[CHILD] = plan.outputs + mixed
            mixed += 1
            continue
        left_rows, record[ROW_BELOW], record[ROW_ABOVE] = bags.partition(bag, start, stop, cut)
        record[FEATURE], record[CHILD] = cut.feature, count
        nodes[count, _START], nodes[count, _STOP] = start, start + left_rows
        nodes[count + 1, _START], nodes[count + 1, _STOP] = start + left_rows, stop
        pending[waiting, 0], pending[waiting + 1, 0] = count + 1, count
        pending[waiting, 1] = pending[waiting + 1, 1] = depth + 1
        waiting, count = waiting + 2, count + 2
    return count, mixed, work


@kernel
def _fill_leaves(plan: GrowthPlan, bag: Bag, nodes: np.ndarray, values: np.ndarray) -> None:
    for record in nodes:
        if record[FEATURE] == -1 and record[CHILD] >= plan.outputs:
            own = slice(record[_START], record[_STOP])
            bags.leaf_values(
                plan, bag.rows[own], bag.weights[own], values[record[CHILD] - plan.outputs]
            )
