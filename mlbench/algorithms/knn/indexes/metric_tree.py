"""The one shape that all four indexes take, and how a tree of that shape is grown.

A node has a pivot, a bucket of rows, and children. The rows below it lie in a ball or a shell
around its pivot, and a bucket's rows know their distance to it. Node 0 has no pivot.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.knn.indexes.space import Points, join_points, point_bytes, take_points
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range

NO_PIVOT = -1
NODE = np.dtype(
    [
        ("pivot", np.int32),  # a point; one that is a row is in no bucket
        ("start", np.int32),  # the rows below are order[start:stop], the bucket's first
        ("stop", np.int32),
        ("bucket", np.int32),  # how many
        ("first_child", np.int32),
        ("children", np.int32),
        ("inner", np.float64),  # the rows' distances to the pivot; −inf makes the shell a ball
        ("outer", np.float64),
        ("near", np.float64),  # their distances, and the pivot's, to the parent's pivot
        ("far", np.float64),
    ]
)


class MetricTree(NamedTuple):
    nodes: np.ndarray
    points: Points  # the rows in `order`, then any pivots that are not rows
    order: np.ndarray
    gaps: np.ndarray  # from each point in a bucket to that node's pivot
    voronoi: bool  # whether node 0's children are leaves, and each row is with its nearest pivot
    most_waiting: int  # how many nodes a depth-first walk can have put off at once


class RowLayout(NamedTuple):
    """A growing tree's rows. Each node works in its own range of all but `gaps`."""

    order: np.ndarray
    keys: np.ndarray
    spare_order: np.ndarray
    spare_keys: np.ndarray
    gaps: np.ndarray  # by row


def new_layout(count: int) -> RowLayout:
    order = np.arange(count)
    return RowLayout(order, np.empty(count), np.empty_like(order), np.empty(count), np.zeros(count))


def new_nodes(count: int, **fields: Any) -> np.ndarray:
    """Nodes that rule nothing out, but for the fields given."""
    nodes = np.zeros(count, NODE)
    for name, value in ({"pivot": NO_PIVOT, "inner": -np.inf, "outer": np.inf} | fields).items():
        nodes[name] = value
    nodes["far"] = np.inf
    return nodes


@helper
def start_node(node: Any, pivot: int, start: int, stop: int) -> None:
    node.pivot, node.start, node.stop, node.bucket, node.children = pivot, start, stop, 0, 0
    node.inner, node.outer, node.near, node.far = -np.inf, np.inf, 0.0, np.inf


def grow(
    points: Points, root: np.ndarray, split: Callable[[np.ndarray, np.ndarray], tuple[int, int]]
) -> tuple[np.ndarray, int]:
    """Split nodes a level at a time, in threads. Returns them all, and the distances measured.

    `split(nodes, born)` rearranges the nodes' rows and sets their `bucket` and `children`. It
    writes the children to `born`, and returns their number and the distances that it measured.
    """
    levels, distances, rows = [new_nodes(1, children=1), root], 0, int(root["stop"][0])

    def split_block(starts: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, int]:
        nodes = levels[-1][slice(*starts.searchsorted([start, stop]))]
        born = np.empty(np.sum(nodes["stop"] - nodes["start"]) + 1, NODE)
        count, measured = split(nodes, born) if len(nodes) else (0, 0)
        return born[:count], measured

    while len(level := levels[-1]):
        cost = (point_bytes(points) + 200) * np.sum(level["stop"] - level["start"]) / rows
        blocks = over_range(split_block, rows + 1, level["start"].astype(np.int64), cost=cost)
        levels.append(np.concatenate([born for born, _ in blocks]))
        distances += sum(measured for _, measured in blocks)
    return np.concatenate(levels), distances


def finish(
    nodes: np.ndarray,
    points: Points,
    order: np.ndarray,
    gaps: np.ndarray,
    centres: Points | None = None,
    voronoi: bool = False,
) -> MetricTree:
    """Lay the points out in `order`. `nodes` are listed level by level, and name rows as pivots,
    unless there are `centres`: one for each node after the first."""
    nodes["first_child"] = 1 + np.cumsum(nodes["children"]) - nodes["children"]
    points = take_points(points, order)
    if centres is None:
        places = np.full(len(order) + 1, NO_PIVOT)
        places[order] = np.arange(len(order))
        nodes["pivot"] = places[nodes["pivot"]]
    else:
        points = join_points([points, centres])
        nodes["pivot"][1:] = len(order) + np.arange(len(nodes) - 1)
    most_waiting = _most_waiting(nodes, np.ones(len(nodes), np.int64))
    return MetricTree(nodes, points, order, gaps[order], voronoi, most_waiting)


@kernel
def _most_waiting(nodes: np.ndarray, waiting: np.ndarray) -> int:
    most = 1
    for number, node in enumerate(nodes):
        for child in range(node.first_child, node.first_child + node.children):
            waiting[child] = waiting[number] + node.children
            most = max(most, waiting[child])
    return most


@kernel
def sort_by_keys(layout: RowLayout, start: int, stop: int) -> None:
    """Merge-sort a range of `order` and `keys`."""
    keys, order = layout.keys[start:stop], layout.order[start:stop]
    other_keys, other_order = layout.spare_keys[start:stop], layout.spare_order[start:stop]
    count, run = np.uint64(stop - start), np.uint64(1)
    while run < count:
        for _ in range(2):  # there and back
            for first in range(np.uint64(0), count, run + run):
                middle: Any = min(first + run, count)
                end: Any = min(first + run + run, count)
                left, right = np.uint64(first), middle
                for at in range(first, end):
                    # Without branches, which would be mispredicted half of the time.
                    smaller = (
                        keys[right - np.uint64(right == end)] < keys[left - np.uint64(left == end)]
                    )
                    from_right = (left == middle) | ((right < end) & smaller)
                    source = right if from_right else left
                    other_keys[at], other_order[at] = keys[source], order[source]
                    left, right = left + np.uint64(not from_right), right + np.uint64(from_right)
            keys, order, other_keys, other_order = other_keys, other_order, keys, order
            run += run
