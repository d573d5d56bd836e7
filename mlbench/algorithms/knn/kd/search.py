"""Search a k-d tree, the nearest box first, until no box is nearer than the k-th row found."""

import numpy as np

from mlbench.algorithms.knn.kd.building import LEAF, NODE, START, STOP, KdTree, lanes_within
from mlbench.algorithms.knn.nearest import Nearest, keep, worst2
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import distance2
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

# Sums here round differently from the true distance, but by far less than these.
_WIDER, _UNDERFLOW = 1 + 1e-10, 1e-300


def search(
    tree: KdTree, rows: np.ndarray, queries: np.ndarray, order: np.ndarray, nearest: Nearest
) -> int:
    """Fill `nearest` for the queries in `order`. Returns how many distances that took."""

    def search_block(start: int, stop: int) -> int:
        path, bounds = np.empty(tree.depth, np.int64), np.empty((tree.depth, LANES))
        return _search(tree, rows, queries, order[start:stop], nearest, path, bounds)

    cost = 2000 * rows.shape[1]
    return sum(over_range(search_block, len(order), cost=cost, block=-(-len(order) // 8)))


@helper
def _reach(nearest: Nearest, query: int) -> float:
    return worst2(nearest, query) * _WIDER + _UNDERFLOW


@helper
def _box_distances(boxes: np.ndarray, node: int, values: np.ndarray) -> simd.Vector:
    total = simd.cast(0, boxes)
    for column in range(np.uint64(len(values))):
        low, high = simd.load(boxes, (node, column, 0, 0)), simd.load(boxes, (node, column, 1, 0))
        gaps = simd.minimum(simd.maximum(low, values[column]), high) - values[column]
        total = simd.fma(gaps, gaps, total)
    return total


@helper
def _least_lane(values: simd.Vector, is_open: simd.Vector) -> int:
    least = simd.smallest(simd.select(is_open, values, np.inf))
    return simd.lowest_bit(simd.bits(is_open & (values == least)))


@helper
def _scan_leaf(
    tree: KdTree,
    leaf: np.ndarray,
    rows: np.ndarray,
    queries: np.ndarray,
    query: int,
    nearest: Nearest,
) -> None:
    values = queries[query]
    for p in range(np.uint32(leaf[START]) // LANES, (np.uint32(leaf[STOP]) + LANES - 1) // LANES):
        total = simd.cast(0, tree.panels)
        for column in range(np.uint64(len(values))):
            gaps = simd.load(tree.panels, (p, column, 0)) - values[column]
            total += gaps * gaps
        is_open = lanes_within(p, leaf[START], leaf[STOP]) & (total <= _reach(nearest, query))
        while simd.bits(is_open):
            lane = _least_lane(total, is_open)
            row, found = tree.order[np.uint64(p * LANES + lane)], simd.lane(total, lane)
            if len(values) >= LANES:  # shorter rows were summed just as the true distance is
                found = distance2(queries, query, rows, row)
            keep(nearest, query, row, found)
            is_open &= (simd.positions() != lane) & (total <= _reach(nearest, query))


@kernel
def _search(
    tree: KdTree,
    rows: np.ndarray,
    queries: np.ndarray,
    order: np.ndarray,
    nearest: Nearest,
    path: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """`bounds` holds the box distances of each node on the `path`, and NaN for those visited."""
    distances = 0
    for query in order:
        depth, node = np.uint64(0), 0
        boxes = _box_distances(tree.boxes, 0, queries[query])
        while True:
            is_open = boxes <= _reach(nearest, query)
            if simd.bits(is_open):
                lane = _least_lane(boxes, is_open)
                boxes = simd.select(simd.positions() == lane, np.nan, boxes)
                child = tree.children[np.uint64(node), np.uint64(lane)]
                if child[NODE] == LEAF:
                    _scan_leaf(tree, child, rows, queries, query, nearest)
                    distances += child[STOP] - child[START]
                else:
                    simd.store(bounds, (depth, 0), boxes)
                    path[depth], depth, node = node, depth + np.uint64(1), child[NODE]
                    boxes = _box_distances(tree.boxes, node, queries[query])
            elif depth:
                depth -= np.uint64(1)
                node, boxes = path[depth], simd.load(bounds, (depth, 0))
            else:
                break
    return distances
