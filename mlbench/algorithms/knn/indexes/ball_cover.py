"""The exact random ball cover: √n random representatives, each with the rows nearest to it.

A query measures every representative, then scans the lists, nearest first. It skips a list whose
ball is out of reach or whose representative is too much farther than the nearest one (a tighter
form of the paper's rule of three), and a row whose distance to its representative rules it out.

Cayton, "Accelerating nearest neighbor search on manycore systems", IPDPS 2012.
"""

import math

import numpy as np

from mlbench.algorithms.knn.indexes.estimator import RandomlyIndexedSearch
from mlbench.algorithms.knn.indexes.metric_tree import MetricTree, finish, new_nodes
from mlbench.algorithms.knn.indexes.space import (
    Points,
    closest,
    new_dense_row,
    point_bytes,
    take_points,
)
from mlbench.algorithms.knn.neighbors import Averaging, Voting
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range


class BallCoverSearch(RandomlyIndexedSearch):
    """Exact nearest neighbours, through a random ball cover."""

    def _plant(self, points: Points, count: int) -> tuple[MetricTree, int]:
        chosen = self._generator().choice(count, math.isqrt(count), replace=False)
        owners, gaps = _nearest_of(take_points(points, chosen), len(chosen), points, count)
        owners[chosen] = len(chosen)  # in no list
        sizes, radii = np.bincount(owners)[:-1], np.zeros(len(chosen) + 1)
        np.maximum.at(radii, owners, gaps)
        stops = np.cumsum(sizes)
        lists = new_nodes(
            len(chosen),
            pivot=chosen,
            start=stops - sizes,
            stop=stops,
            bucket=sizes,
            outer=radii[:-1],
        )
        nodes = np.concatenate([new_nodes(1, children=len(chosen)), lists])
        order = np.argsort(owners, kind="stable")
        return finish(nodes, points, order, gaps, voronoi=True), count * len(chosen)


class BallCoverNeighbors(BallCoverSearch, Voting):
    pass


class BallCoverNeighborsRegressor(BallCoverSearch, Averaging):
    pass


def _nearest_of(
    representatives: Points, choices: int, points: Points, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest representative, and its distance."""
    owners, gaps = np.empty(count, np.int64), np.empty(count)

    def assign_block(start: int, stop: int) -> None:
        memory = np.arange(choices), np.empty(choices), new_dense_row(points)
        _assign(points, representatives, memory, owners, gaps, start, stop)

    over_range(assign_block, count, cost=choices * point_bytes(points))
    return owners, gaps


@kernel
def _assign(
    points: Points,
    representatives: Points,
    memory: tuple[np.ndarray, np.ndarray, np.ndarray],
    owners: np.ndarray,
    gaps: np.ndarray,
    start: int,
    stop: int,
) -> None:
    everyone, squares, dense_row = memory
    for row in range(start, stop):
        owners[row], gaps[row] = closest(points, row, representatives, everyone, squares, dense_row)
