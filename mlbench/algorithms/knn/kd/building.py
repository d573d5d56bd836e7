"""A k-d tree whose nodes have up to 16 children, so that a vector holds one side of every box.

A node's rows are halved again and again, each time at the mean of the column that a sample shows
to vary most. Boxes are then drawn tightly round the rows, so a poor split costs only time.
The tree holds rows centred and rounded to float32, unless many are too close together for that.

Friedman, Bentley and Finkel, "An algorithm for finding best matches in logarithmic expected time",
ACM TOMS 3, 1977.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.rows import prefetch_ahead
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_SAMPLE_ROWS = 16
_FILLING = 9  # times the most rows of a child: splits are uneven, so that makes about 16
_MOST_CROWDED, _NEAREST = 0.1, 1e-100
# What is known of each child: its rows in `order`, and its own number if it is a node.
START, STOP, NODE = range(3)
LEAF = -1


class KdTree(NamedTuple):
    """A leaf's rows lie in one or more panels, and may share the first and last with others."""

    order: np.ndarray  # the rows, leaf by leaf
    children: np.ndarray  # (nodes, 16, 3). Lanes with no child have no rows
    boxes: np.ndarray  # (nodes, columns, 2, 16): the lowest and the highest value
    panels: np.ndarray  # the rows in `order`, as in `products.Panels`
    depth: int
    origin: np.ndarray  # boxes and panels hold (row - origin) · scale
    scale: float


def arrange(rows: np.ndarray, leaf_rows: int) -> tuple[np.ndarray, np.ndarray, int]:
    """A tree's `order`, `children` and `depth`. Rows that are near in the order are alike."""
    order = np.arange(len(rows), dtype=np.int32)
    children, depth = _split_all(rows, order, leaf_rows)
    return order, children, depth


def build_tree(rows: np.ndarray, leaf_rows: int) -> KdTree:
    order, children, depth = arrange(rows, leaf_rows)
    origin = rows[order[len(order) // 2]].astype(np.float64)
    reach, crowded = _survey(rows, order, origin)
    dtype: Any
    if crowded < _MOST_CROWDED and _NEAREST < reach < 1 / _NEAREST:
        dtype, scale = np.float32, 1 / reach
    else:
        dtype, scale, origin = np.float64, 1.0, np.zeros_like(origin)
    boxes = aligned_empty((len(children), rows.shape[1], 2, LANES), dtype)
    panels = aligned_empty((-(-len(rows) // LANES), rows.shape[1], LANES), dtype)
    tree = KdTree(order, children, boxes, panels, depth, origin, scale)
    over_range(_fill_panels, len(panels), rows, tree, cost=16 * panels[0].size)
    over_range(_bound_leaves, len(children), tree, cost=8 * rows.size / len(children))
    _bound_nodes(tree)
    return tree


@kernel
def _survey(rows: np.ndarray, order: np.ndarray, origin: np.ndarray) -> tuple[float, float]:
    """The farthest that a value lies from the origin, and the share of a sample of rows that
    float32 could hardly tell from one a few places on in the order."""
    width, farthest = len(origin), simd.cast(0, origin)
    for i in range(len(rows)):
        for at in range(0, width, LANES):
            values = simd.cast(simd.load_first(rows, (i, at), width - at), origin)
            gaps = simd.absolute(values - simd.load_first(origin, at, width - at))
            farthest = simd.maximum(gaps, farthest)
    reach, crowded, sample = simd.largest(farthest), 0, range(LANES, len(rows), 1 + len(rows) // 64)
    for place in sample:
        row, other, gap, size = rows[order[place]], rows[order[place - LANES]], 0.0, 1e-12 * reach
        for j in range(width):
            gap, size = max(gap, abs(row[j] - other[j])), max(size, abs(row[j] - origin[j]))
        crowded += gap < 1e-3 * size
    return reach, crowded / max(len(sample), 1)


@allocating_kernel
def _split_all(rows: np.ndarray, order: np.ndarray, leaf_rows: int) -> tuple[np.ndarray, int]:
    children, spare = np.zeros((len(rows) // leaf_rows + 1, LANES, 3), np.int32), order.copy()
    depths = np.ones(len(children), np.int32)
    children[0, 0, STOP], count, node = len(rows), 1, 0
    while node < count:
        _split_node(rows, order, spare, children[node], leaf_rows)
        for child in children[node]:
            child[NODE] = LEAF
            if child[STOP] - child[START] > leaf_rows and count < len(children):
                child[NODE], depths[count] = count, depths[node] + 1
                children[count, 0, START], children[count, 0, STOP] = child[START], child[STOP]
                count += 1
        node += 1
    return children[:count], depths[count - 1]


@kernel
def _split_node(
    rows: np.ndarray, order: np.ndarray, spare: np.ndarray, children: np.ndarray, leaf_rows: int
) -> None:
    """Halve the largest child until the node is full, or until each child would fill a node."""
    most = leaf_rows
    while children[0, STOP] - children[0, START] > most * _FILLING:
        most *= _FILLING
    for count in range(1, LANES):
        largest = children[0]
        for child in children[1:count]:
            if child[STOP] - child[START] > largest[STOP] - largest[START]:
                largest = child
        if largest[STOP] - largest[START] <= most:
            break
        middle = largest[START] + _halve(rows, order[largest[START] : largest[STOP]], spare)
        children[count, START], children[count, STOP] = middle, largest[STOP]
        largest[STOP] = middle


@helper
def _widest_column(rows: np.ndarray, members: np.ndarray) -> tuple[int, float]:
    """The column that varies most in a sample, and its mean there."""
    width, step = rows.shape[1], max(1, len(members) // _SAMPLE_ROWS)
    column, middle, widest, sample = 0, 0.0, 0.0, members[::step]
    for at in range(0, width, LANES):
        first = simd.cast(simd.load_first(rows, (members[0], at), width - at), np.float64)
        sums = squares = simd.cast(0, first)
        for i in sample:
            gaps = simd.cast(simd.load_first(rows, (i, at), width - at), first) - first
            sums, squares = sums + gaps, simd.fma(gaps, gaps, squares)
        means = sums * (1 / len(sample))
        spreads = squares - sums * means
        most = simd.largest(spreads)
        if most > widest:
            lane = simd.lowest_bit(simd.bits(spreads == most))
            column, middle, widest = at + lane, simd.lane(first + means, lane), most
    return column, middle


@helper
def _halve(rows: np.ndarray, members: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows on the low side to the front, and return their number: never 0 or all."""
    column, middle = _widest_column(rows, members)
    values, low, high = rows[:, column], np.uint64(0), np.uint64(0)
    for at in range(len(members)):
        i = members[at]
        members[low] = spare[high] = i
        is_high = np.uint64(values[np.uint32(i)] > middle)
        low, high = low + np.uint64(1) - is_high, high + is_high
    for at in range(high):
        members[low + at] = spare[at]
    return int(np.int64(low)) if low and high else len(members) // 2


@kernel
def _fill_panels(rows: np.ndarray, tree: KdTree, start: int, stop: int) -> None:
    for p in range(start, stop):
        for lane in range(LANES):
            prefetch_ahead(rows, tree.order, p * LANES + lane)
            row = rows[tree.order[min(p * LANES + lane, len(rows) - 1)]]
            for column in range(np.uint64(len(row))):
                tree.panels[p, column, lane] = (row[column] - tree.origin[column]) * tree.scale


@helper
def lanes_within(p: int, start: int, stop: int) -> Any:
    """Which lanes of panel p hold the rows from `start` to `stop` of the order."""
    places = simd.positions() + p * LANES
    return (places >= start) & (places < stop)


@kernel
def _bound_leaves(tree: KdTree, start: int, stop: int) -> None:
    for node in range(start, stop):
        for lane in range(LANES):
            first, last = tree.children[node, lane, START], tree.children[node, lane, STOP]
            for column in range(tree.panels.shape[1] * (tree.children[node, lane, NODE] == LEAF)):
                low, high = simd.cast(np.inf, tree.boxes), simd.cast(-np.inf, tree.boxes)
                for p in range(first // LANES, (last + LANES - 1) // LANES):
                    values, own = (
                        simd.load(tree.panels, (p, column, 0)),
                        lanes_within(p, first, last),
                    )
                    low = simd.select(own, simd.minimum(low, values), low)
                    high = simd.select(own, simd.maximum(high, values), high)
                tree.boxes[node, column, 0, lane] = simd.smallest(low)
                tree.boxes[node, column, 1, lane] = simd.largest(high)


@kernel
def _bound_nodes(tree: KdTree) -> None:
    boxes = tree.boxes
    for node in range(len(boxes) - 1, -1, -1):
        for lane in range(LANES):
            child = tree.children[node, lane, NODE]
            for column in range(boxes.shape[1] * (child != LEAF)):
                boxes[node, column, 0, lane] = simd.smallest(
                    simd.load(boxes, (child, column, 0, 0))
                )
                boxes[node, column, 1, lane] = simd.largest(simd.load(boxes, (child, column, 1, 0)))
