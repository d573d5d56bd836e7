"""A cover tree: at each level, balls of radius 1.3^level around some rows cover all the others.

A node's row persists as its own first child. The other children lie within the parent's radius,
and farther than their own level's radius from each other. Levels with nothing to split are
skipped. A child with no rows of its own, like a duplicate, goes in its parent's bucket.

Beygelzimer, Kakade and Langford, "Cover trees for nearest neighbor", ICML 2006. As in Izbicki and
Shelton, "Faster cover trees", ICML 2015, only siblings are kept apart, each row goes under the
nearest of them, and the search is depth first.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.knn.indexes.estimator import IndexedSearch
from mlbench.algorithms.knn.indexes.metric_tree import (
    MetricTree,
    RowLayout,
    finish,
    grow,
    new_layout,
    new_nodes,
    start_node,
)
from mlbench.algorithms.knn.indexes.space import Points, closest, measure, new_dense_row
from mlbench.algorithms.knn.neighbors import Averaging, Voting
from mlbench.kernels.jit import helper, kernel

BASE = 1.3
_BATCH = 16  # new children that share one pass over the rows


class CoverTreeSearch(IndexedSearch):
    """Exact nearest neighbours, through a cover tree."""

    def _plant(self, points: Points, count: int) -> tuple[MetricTree, int]:
        layout = new_layout(count)
        _measure_from_first(points, layout.order, layout.gaps, new_dense_row(points))
        np.sqrt(layout.gaps, out=layout.gaps)

        def split(nodes: np.ndarray, born: np.ndarray) -> tuple[int, int]:
            return _split(points, layout, new_dense_row(points), nodes, born)

        root = new_nodes(1, pivot=0, start=1, stop=count, outer=layout.gaps.max())
        nodes, distances = grow(points, root, split)
        return finish(nodes, points, layout.order, layout.gaps), count + distances


class CoverTreeNeighbors(CoverTreeSearch, Voting):
    pass


class CoverTreeNeighborsRegressor(CoverTreeSearch, Averaging):
    pass


@kernel
def _measure_from_first(points: Points, rows: np.ndarray, out: np.ndarray, dense_row: Any) -> None:
    measure(points, 0, points, rows, out, dense_row)


@kernel
def _split(
    points: Points, layout: RowLayout, dense_row: np.ndarray, nodes: np.ndarray, born: np.ndarray
) -> tuple[int, int]:
    children = measured = 0
    for node in nodes:
        start, stop = np.int64(node.start), np.int64(node.stop)
        if stop - start <= 1 or node.outer == 0:
            node.bucket = stop - start
            continue
        radius = BASE ** np.ceil(np.log(node.outer) / np.log(BASE))
        while radius >= node.outer:
            radius /= BASE
        rows, squares = layout.order[start:stop], layout.spare_keys[start:stop]
        count, distances = _choose_children(points, rows, layout.gaps, radius, squares, dense_row)
        balls = born[children : children + count + 1]
        _start_ball(balls[0], node.pivot, 0.0)
        for child in range(count):
            _start_ball(balls[child + 1], rows[child], layout.gaps[rows[child]])
        for at in range(count, len(rows)):
            nearest, gap = closest(points, rows[at], points, rows[:count], squares, dense_row)
            parent_gap = layout.gaps[rows[at]]
            owner = nearest + 1 if gap < parent_gap else 0
            layout.keys[start + at], layout.gaps[rows[at]] = owner, min(gap, parent_gap)
            _adopt(balls[owner], parent_gap, min(gap, parent_gap))
        _group(layout, node, balls)
        children += node.children
        measured += distances + count * (len(rows) - count)
    return children, measured


@helper
def _choose_children(
    points: Points, rows: np.ndarray, gaps: np.ndarray, radius: float, squares: Any, dense_row: Any
) -> tuple[int, int]:
    """Move to the front rows that are more than `radius` from the parent and from each other,
    until none is left. Returns how many, and the distances measured."""
    count = uncovered = measured = 0
    for at in range(len(rows)):
        if gaps[rows[at]] > radius:
            rows[at], rows[uncovered] = rows[uncovered], rows[at]
            uncovered += 1
    while count < uncovered:
        first, waiting, uncovered = count, uncovered, count
        for at in range(first, waiting):
            measured += count - first
            if closest(points, rows[at], points, rows[first:count], squares, dense_row)[1] > radius:
                rows[at], rows[uncovered] = rows[uncovered], rows[at]
                uncovered += 1
                count = min(uncovered, first + _BATCH)
    return count, measured


@helper
def _start_ball(ball: Any, row: int, parent_gap: float) -> None:
    """Until the rows are grouped, `stop` counts them."""
    start_node(ball, row, 0, 0)
    ball.outer, ball.near, ball.far = 0.0, parent_gap, parent_gap


@helper
def _adopt(ball: Any, parent_gap: float, gap: float) -> None:
    ball.stop, ball.outer = ball.stop + 1, max(ball.outer, gap)
    ball.near, ball.far = min(ball.near, parent_gap), max(ball.far, parent_gap)


@kernel
def _group(layout: RowLayout, node: Any, balls: np.ndarray) -> None:
    """Lay the node's rows out as its bucket, then each ball's, and drop the empty balls.

    The balls' pivots come first in the node's range, and `keys` holds each other row's ball.
    """
    grouped, free = layout.spare_order, np.int64(node.start)
    for ball in balls[1:]:
        if ball.stop == 0:
            grouped[free], free = ball.pivot, free + 1
    node.bucket = free - node.start
    for ball in balls:
        if ball.stop > 0 and ball.pivot != node.pivot:
            grouped[free], free = ball.pivot, free + 1
        ball.start, ball.stop, free = free, free, free + ball.stop
    for at in range(node.start + len(balls) - 1, node.stop):
        ball = balls[int(layout.keys[at])]
        grouped[ball.stop], ball.stop = layout.order[at], ball.stop + 1
    for at in range(node.start, node.stop):
        layout.order[at] = grouped[at]
    for number in range(len(balls)):
        if balls[number].stop > balls[number].start:
            balls[node.children] = balls[number]
            node.children += 1
