"""Search a metric tree depth first, nearest child first, skipping what provably cannot be nearest.

In many dimensions little is skipped, and a lone query would wait on memory for every row. So a
block of queries goes down together, each dropping out of a branch by its own bound, and a row is
read once for all that remain. A first pass takes each query to its own leaf, which gives it a
bound and sorts it among similar queries.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.knn.indexes.metric_tree import NO_PIVOT, MetricTree
from mlbench.algorithms.knn.indexes.space import (
    ROUNDING,
    Points,
    measure,
    new_dense_row,
    point_bytes,
    reach_of,
)
from mlbench.algorithms.knn.nearest import Nearest, nothing_found, offer, worst2
from mlbench.kernels.codes import Quantiser
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import Rows

# A block of queries fits any L2 cache, and a chunk of a bucket any L1. The sizes are fixed so that
# work counts do not depend on the machine's caches.
_BLOCK_BYTES = 200_000
_CHUNK_BYTES = 20_000
_MOST_IN_BLOCK = 128
_MOST_IN_CHUNK = 64
_MOST_ENTRIES = 1 << 22  # in a thread's stack of waiting queries
_SORTED_CHILDREN = 32
_SMALL_BUCKET = 8
_HOMING_ROWS = 256  # of a bucket are enough for a first bound

_FRAME = np.dtype(
    [("node", "i8"), ("begin", "i8"), ("end", "i8"), ("free", "i8"), ("key", "f8")], align=True
)


class Queries(NamedTuple):
    """The queries, what they are held against, and how each one's search stands."""

    points: Points
    floats: Rows
    rows: Rows
    quantiser: Quantiser | None
    nearest: Nearest
    reach: np.ndarray  # no point beyond this can be among the nearest
    home: np.ndarray  # the most promising child of the last node that the query opened
    home_key: np.ndarray


class _Group(NamedTuple):
    """Queries, and their distances to one pivot."""

    who: np.ndarray
    distances: np.ndarray


class _Walk(NamedTuple):
    """One thread's memory. A frame is a node put off, with `waiting[begin:end]` to visit it."""

    frames: np.ndarray
    waiting: _Group
    here: _Group
    met: _Group
    dense_row: np.ndarray
    chunk: int
    work: np.ndarray  # distances, exact distances


def descend(tree: MetricTree, queries: Queries) -> dict[str, int]:
    """Fill `queries.nearest`."""
    count, size = len(queries.reach), point_bytes(tree.points)
    chunk = int(np.clip(_CHUNK_BYTES // size // 4 * 4, 4, _MOST_IN_CHUNK))
    block = int(np.clip(_BLOCK_BYTES // size, 16, _MOST_IN_BLOCK))
    block = max(1, min(block, _MOST_ENTRIES // tree.most_waiting))

    def walk(queries: Queries, order: np.ndarray, homing: bool, start: int, stop: int) -> Any:
        sizes = (tree.most_waiting * block, block, max(block, chunk))
        groups = [_Group(np.empty(size, np.int64), np.empty(size)) for size in sizes]
        frames, dense_row = np.empty(tree.most_waiting + 1, _FRAME), new_dense_row(tree.points)
        memory = _Walk(
            frames, groups[0], groups[1], groups[2], dense_row, chunk, np.zeros(2, np.int64)
        )
        _walk(tree, queries, order[start:stop], homing, memory)
        return memory.work

    def walk_all(queries: Queries, order: np.ndarray, homing: bool) -> np.ndarray:
        # Quick blocks go several to a call, since Python's part of each call holds up all threads.
        cost, share = (
            (size + 100) * len(tree.order) ** 0.5,
            block * int(np.clip(1000 // size, 1, 8)),
        )
        return np.sum(over_range(walk, count, queries, order, homing, cost=cost, block=share), 0)

    order, work = np.arange(count), np.zeros(2, np.int64)
    if min(block, count) > 1:
        # Scouts keep the reach but not the rows, which may be offered only once.
        scouts = queries._replace(nearest=nothing_found(*queries.nearest.rows.shape))
        work += walk_all(scouts, order, homing=True)
        order = np.argsort(tree.nodes["start"][queries.home], kind="stable")
    work += walk_all(queries, order, homing=False)
    return {"distances": int(work[0]), "exact_distances": int(work[1])}


@kernel
def _walk(tree: MetricTree, queries: Queries, order: np.ndarray, homing: bool, walk: _Walk) -> None:
    block = len(walk.here.who)
    for first in range(0, len(order), block):
        count = min(block, len(order) - first)
        for at in range(count):
            walk.waiting.who[at], walk.waiting.distances[at] = order[first + at], 0
        top, depth = walk.frames[0], 1
        top.node, top.begin, top.end, top.free = 0, 0, count, count
        while depth:
            depth -= 1
            frame = walk.frames[np.uint64(depth)]
            node = tree.nodes[np.uint64(frame.node)]
            count = _resume(tree, queries, walk, frame, homing)
            if count and node.bucket:
                rows = min(node.bucket, _HOMING_ROWS) if homing else node.bucket
                _scan_bucket(tree, queries, walk, count, node.start, node.start + rows)
            if count and node.children:
                depth = _open(tree, queries, walk, node, count, depth)


@helper
def _beyond(distance: float, least: float, most: float, reach: float) -> bool:
    """Whether all points from `least` to `most` away from a pivot are out of a query's reach."""
    return max(least - distance, distance - most) - ROUNDING * distance > reach


@helper
def _resume(tree: MetricTree, queries: Queries, walk: _Walk, frame: Any, homing: bool) -> int:
    """Gather in `here` those of a frame's queries that still need its node."""
    node, count = tree.nodes[np.uint64(frame.node)], np.uint64(0)
    for at in range(np.uint64(frame.begin), np.uint64(frame.end)):
        query, distance = np.uint64(walk.waiting.who[at]), walk.waiting.distances[at]
        skip = _beyond(distance, node.inner, node.outer, queries.reach[query])
        if tree.voronoi:
            # A row within reach is within reach + home_key of its own pivot, as it is of home's.
            reach = queries.reach[query]
            skip |= _beyond(distance, 0.0, reach + queries.home_key[query], reach)
        if homing:
            skip |= queries.home[query] != frame.node
        walk.here.who[count], walk.here.distances[count] = query, distance
        count += np.uint64(not skip)
    return int(np.int64(count))


@helper
def _scan_bucket(
    tree: MetricTree, queries: Queries, walk: _Walk, count: int, start: int, stop: int
) -> None:
    """Measure whichever way round makes the longer runs."""
    if stop - start < min(count, _SMALL_BUCKET):
        for point in range(start, stop):
            _meet(tree, queries, walk, count, point, tree.gaps[point], tree.gaps[point])
        return
    points, squares = walk.met
    for first in range(start, stop, walk.chunk):
        for at in range(count):
            query, distance = np.uint64(walk.here.who[at]), walk.here.distances[at]
            reach, kept = queries.reach[query], np.uint64(0)
            for place in range(np.uint64(first), np.uint64(min(first + walk.chunk, stop))):
                points[kept] = place
                kept += np.uint64(not _beyond(distance, tree.gaps[place], tree.gaps[place], reach))
            measure(queries.points, query, tree.points, points[:kept], squares, walk.dense_row)
            walk.work[0] += np.int64(kept)
            for c in range(kept):
                if squares[c] <= reach * reach:
                    reach = _settle(queries, walk, query, tree.order[points[c]])


@helper
def _meet(
    tree: MetricTree, queries: Queries, walk: _Walk, count: int, point: int, near: float, far: float
) -> int:
    """Gather in `met` the queries that can reach from `near` to `far` around this node's pivot,
    and measure them against a point."""
    who, distances = walk.met
    kept = np.uint64(0)
    for at in range(count):
        query = np.uint64(walk.here.who[at])
        who[kept] = query
        kept += np.uint64(not _beyond(walk.here.distances[at], near, far, queries.reach[query]))
    measure(tree.points, point, queries.points, who[:kept], distances, walk.dense_row)
    walk.work[0] += np.int64(kept)
    for c in range(kept):
        query, distances[c] = np.uint64(who[c]), np.sqrt(distances[c])
        if distances[c] <= queries.reach[query] and point < len(tree.order):
            _settle(queries, walk, query, tree.order[point])
    return int(np.int64(kept))


@helper
def _settle(queries: Queries, walk: _Walk, query: np.uint64, row: int) -> float:
    """Offer a row to a query. Returns the query's new reach."""
    offer(queries.nearest, queries.floats, query, queries.rows, row)
    walk.work[1] += 1
    reach = min(queries.reach[query], reach_of(queries.quantiser, worst2(queries.nearest, query)))
    queries.reach[query] = reach
    return reach


@helper
def _open(
    tree: MetricTree, queries: Queries, walk: _Walk, node: Any, count: int, depth: int
) -> int:
    """Put off a node's children, the most promising on top. Returns the stack's new depth."""
    for at in range(count):
        queries.home_key[np.uint64(walk.here.who[at])] = np.inf
    base, free = depth, walk.frames[np.uint64(depth)].free
    last_pivot, met = NO_PIVOT, 0
    for number in range(node.first_child, node.first_child + node.children):
        child = tree.nodes[np.uint64(number)]
        if child.pivot != node.pivot and child.pivot != last_pivot:
            met = _meet(tree, queries, walk, count, child.pivot, child.near, child.far)
            last_pivot = child.pivot
        group, size = (walk.here, count) if child.pivot == node.pivot else (walk.met, met)
        end, keys = np.uint64(free), 0.0
        for at in range(size):
            query, distance = np.uint64(group.who[at]), group.distances[at]
            if not _beyond(distance, child.inner, child.outer, queries.reach[query]):
                outside = max(child.inner - distance, distance - child.outer)
                key = distance if child.inner < 0 else outside
                if key < queries.home_key[query]:
                    queries.home[query], queries.home_key[query] = number, key
                walk.waiting.who[end], walk.waiting.distances[end] = query, distance
                end, keys = end + np.uint64(1), keys + key
        stayed = np.int64(end) - free
        if stayed > 0:
            frame = _insert(walk.frames, base, depth, keys / stayed)
            frame.node, frame.begin, frame.end = number, free, end
            depth, free = depth + 1, free + stayed
    for at in range(base, depth):
        walk.frames[np.uint64(at)].free = free
    return depth


@helper
def _insert(frames: np.ndarray, base: int, at: int, key: float) -> Any:
    """A new frame among `frames[base:at]`, of which the top few are kept in order."""
    lowest = max(base, at - _SORTED_CHILDREN)
    while at > lowest and frames[np.uint64(at - 1)].key < key:
        frames[np.uint64(at)] = frames[np.uint64(at - 1)]
        at -= 1
    frames[np.uint64(at)].key = key
    return frames[np.uint64(at)]
