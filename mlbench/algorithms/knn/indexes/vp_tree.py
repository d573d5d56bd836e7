"""A vantage-point tree whose cuts minimise variance.

Each node takes out a random row, sorts the rest by their distance to it, and cuts them into two
shells where those distances vary least within each. A query enters a shell only if its own
distance to the vantage point is within reach of the shell's.

Yianilos, "Data structures and algorithms for nearest neighbor search in general metric spaces",
SODA 1993. The cut is from Raff and Nicholas, arXiv:1801.05055.
"""

import numpy as np

from mlbench.algorithms.knn.indexes.estimator import RandomlyIndexedSearch
from mlbench.algorithms.knn.indexes.metric_tree import (
    MetricTree,
    RowLayout,
    finish,
    grow,
    new_layout,
    new_nodes,
    sort_by_keys,
    start_node,
)
from mlbench.algorithms.knn.indexes.space import Points, measure, new_dense_row
from mlbench.algorithms.knn.neighbors import Averaging, Voting
from mlbench.kernels.jit import helper, kernel

_LEAF_ROWS = 5
_MEDIAN_BELOW = 20
_LEAST_SHARE = 32  # a shell gets at least one row in this many, which keeps the depth logarithmic


class VantagePointSearch(RandomlyIndexedSearch):
    """Exact nearest neighbours, through a minimum-variance vantage-point tree."""

    def _plant(self, points: Points, count: int) -> tuple[MetricTree, int]:
        layout, draws = new_layout(count), self._generator().random(count)

        def split(nodes: np.ndarray, born: np.ndarray) -> tuple[int, int]:
            return _split(points, layout, draws, new_dense_row(points), nodes, born)

        nodes, distances = grow(points, new_nodes(1, stop=count), split)
        return finish(nodes, points, layout.order, layout.gaps), distances


class VantagePointNeighbors(VantagePointSearch, Voting):
    pass


class VantagePointNeighborsRegressor(VantagePointSearch, Averaging):
    pass


@kernel
def _split(
    points: Points,
    layout: RowLayout,
    draws: np.ndarray,
    dense_row: np.ndarray,
    nodes: np.ndarray,
    born: np.ndarray,
) -> tuple[int, int]:
    order, keys = layout.order, layout.keys
    children = measured = 0
    for node in nodes:
        start, stop = np.int64(node.start), np.int64(node.stop)
        if stop - start <= _LEAF_ROWS:
            node.bucket = stop - start
            for at in range(start, stop):
                layout.gaps[order[at]] = keys[at] if node.pivot >= 0 else 0.0
            continue
        drawn = start + int(draws[start] * (stop - start))
        vantage, order[drawn] = order[drawn], order[start]
        order[start] = vantage
        start += 1
        measure(points, vantage, points, order[start:stop], keys[start:stop], dense_row)
        for at in range(start, stop):
            keys[at] = np.sqrt(keys[at])
        sort_by_keys(layout, start, stop)
        cut = start + _best_cut(keys[start:stop])
        for first, last in ((start, cut), (cut, stop)):
            shell = born[children]
            start_node(shell, vantage, first, last)
            shell.inner, shell.outer = keys[first], keys[last - 1]
            children += 1
        node.children = 2
        measured += len(keys[start:stop])
    return children, measured


@helper
def _best_cut(distances: np.ndarray) -> int:
    """How many of the sorted distances go in the inner shell.

    The least variance within the shells is the most between them.
    """
    count = len(distances)
    best, most = count // 2, 0.0
    if count < _MEDIAN_BELOW:
        return best
    median, total, inside = distances[best], 0.0, 0.0
    for distance in distances:
        total += distance - median
    least = max(_LEAF_ROWS, count // _LEAST_SHARE)
    for cut in range(1, count - least + 1):
        inside += distances[cut - 1] - median
        between = (inside - total * cut / count) ** 2 / (cut * (count - cut))
        if cut >= least and between > most:
            best, most = cut, between
    return best
