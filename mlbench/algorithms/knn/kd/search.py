"""Search a k-d tree, the nearest box first, until no box is nearer than the k-th row found.

Distances in the tree are rounded. So rows within a margin of the k-th are listed, and those that
are still within it at the end are measured in float64.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.knn.kd.building import LEAF, NODE, START, STOP, KdTree, lanes_within
from mlbench.algorithms.knn.nearest import Nearest, insert_sorted, offer
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES
from mlbench.kernels.vectors.sorting import sorted_lanes

_LIST_ROOM = 256


class _Room(NamedTuple):
    """One thread's, for one query at a time."""

    values: np.ndarray  # the query, as the tree holds rows
    path: np.ndarray  # the nodes above the current one
    bounds: np.ndarray  # their boxes' distances, and NaN for those visited
    least: np.ndarray  # the distances so far, in ascending order
    places: np.ndarray  # in the tree's order, of the rows that are listed
    distances: np.ndarray  # of those


class _Margin(NamedTuple):
    """A row may beat the k-th if its squared distance is within factor · the k-th's + a sum of
    `floor` and `share` · ‖query‖². That covers rounding the two rows, the query, and the sums."""

    factor: float
    share: float
    floor: float


def search(
    tree: KdTree, rows: np.ndarray, queries: np.ndarray, order: np.ndarray, nearest: Nearest
) -> int:
    """Fill `nearest` for the queries in `order`. Returns how many distances that took."""
    dtype, width, k = tree.panels.dtype, rows.shape[1], nearest.rows.shape[1]
    margin = _Margin(1 + 1e-10, 0.0, 1e-300)
    if dtype == np.float32:
        margin = _Margin(1.002 + width * 2.0**-21, 100_000 * 2.0**-48, 1e-30)

    def search_block(start: int, stop: int) -> int:
        room = _Room(
            np.empty(width, dtype),
            np.empty(tree.depth, np.int64),
            aligned_empty((tree.depth, LANES), dtype),
            aligned_empty((padded(k),), dtype),
            np.empty(_LIST_ROOM + LANES, np.int32),
            np.empty(_LIST_ROOM + LANES, dtype),
        )
        return _search(tree, (rows, queries, nearest), order[start:stop], margin, room)

    blocks, cost = min(16, 2 + 2 * (len(order) // 2000)), 500 * (width + 8)
    return sum(over_range(search_block, len(order), cost=cost, block=-(-len(order) // blocks)))


@helper
def _box_distances(boxes: np.ndarray, node: int, values: np.ndarray) -> Any:
    total = simd.cast(0, boxes)
    for column in range(np.uint64(len(values))):
        low, high = simd.load(boxes, (node, column, 0, 0)), simd.load(boxes, (node, column, 1, 0))
        gaps = simd.minimum(simd.maximum(low, values[column]), high) - values[column]
        total = simd.fma(gaps, gaps, total)
    return total


@helper
def _row_distances(panels: np.ndarray, p: int, values: np.ndarray) -> Any:
    total = simd.cast(0, panels)
    for column in range(np.uint64(len(values))):
        gaps = simd.load(panels, (p, column, 0)) - values[column]
        total = simd.fma(gaps, gaps, total)
    return total


@helper
def _begin(tree: KdTree, query: np.ndarray, room: _Room) -> float:
    """Returns the query's squared length in the tree."""
    length2 = 0.0
    for column in range(np.uint64(len(query))):
        room.values[column] = value = (query[column] - tree.origin[column]) * tree.scale
        length2 += value * value
    for at in range(0, len(room.least), LANES):
        simd.store(room.least, at, simd.cast(np.inf, room.least))
    return min(length2, 1e300)


@helper
def _measure(
    order: np.ndarray, exact: Any, query: int, room: _Room, listed: int, limit: Any
) -> None:
    (rows, queries, nearest), count = exact, 0
    for at in range(0, listed, LANES):
        is_near = (simd.load(room.distances, at) <= limit) & (simd.positions() < listed - at)
        count = shuffles.append(room.places, count, simd.load(room.places, at), is_near)
    for at in range(count):
        offer(nearest, queries, query, rows, order[np.uint32(room.places[at])])


@kernel
def _search(tree: KdTree, exact: Any, order: np.ndarray, margin: _Margin, room: _Room) -> int:
    distances, last = 0, np.uint64(exact[2].rows.shape[1] - 1)
    for query in order:
        extra = simd.cast(
            margin.share * _begin(tree, exact[1][query], room) + margin.floor, room.least
        )
        # For a small k, each lane's nearest in the first leaf give nearly as tight a limit as all.
        depth, node, listed, is_first_leaf = np.uint64(0), 0, 0, bool(last < LANES // 2)
        limit, boxes = simd.cast(np.inf, extra), _box_distances(tree.boxes, 0, room.values)
        while True:
            if not simd.bits(boxes <= limit):
                if not depth:
                    break
                depth -= np.uint64(1)
                node, boxes = room.path[depth], simd.load(room.bounds, (depth, 0))
                continue
            nearest = simd.smallest(simd.minimum(boxes, np.inf))  # which passes over NaN
            lane = simd.lowest_bit(simd.bits(boxes == nearest))
            boxes = simd.select(simd.positions() == lane, np.nan, boxes)
            child = tree.children[np.uint64(node), np.uint64(lane)]
            if child[NODE] != LEAF:
                simd.store(room.bounds, (depth, 0), boxes)
                room.path[depth], depth, node = node, depth + np.uint64(1), child[NODE]
                boxes = _box_distances(tree.boxes, node, room.values)
                continue
            start, stop = np.uint32(child[START]), np.uint32(child[STOP])
            distances += child[STOP] - child[START]
            lows, before = simd.cast(np.inf, extra), listed
            for p in range(start // LANES, (stop + LANES - 1) // LANES):
                found = _row_distances(tree.panels, p, room.values)
                is_near = lanes_within(p, start, stop) & (found <= limit)
                lows = simd.select(is_near, simd.minimum(found, lows), lows)
                shuffles.append(room.distances, listed, found, is_near)
                listed = shuffles.append(room.places, listed, simd.positions() + p * LANES, is_near)
                if listed > _LIST_ROOM - LANES:
                    _measure(tree.order, exact, query, room, listed, limit)
                    listed = before = 0
            if is_first_leaf:
                simd.store(room.least, 0, sorted_lanes(lows))
                is_first_leaf, before = False, listed
            for at in range(np.uint64(before), np.uint64(listed)):
                insert_sorted(room.least, room.distances[at])
            limit = simd.fma(simd.cast(room.least[last], extra), margin.factor, extra)
        _measure(tree.order, exact, query, room, listed, limit)
    return distances
