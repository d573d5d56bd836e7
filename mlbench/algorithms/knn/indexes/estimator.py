"""Neighbours through a metric tree. Subclasses differ only in the tree that they build."""

from typing import ClassVar

import numpy as np

from mlbench.algorithms.knn.indexes.metric_tree import MetricTree
from mlbench.algorithms.knn.indexes.space import Points, as_points, choose_quantiser
from mlbench.algorithms.knn.indexes.traversal import Queries, descend
from mlbench.algorithms.knn.nearest import Nearest
from mlbench.algorithms.knn.neighbors import NeighborSearch
from mlbench.algorithms.validation import draw_seed
from mlbench.kernels.rows import Rows


class IndexedSearch(NeighborSearch):
    def _plant(self, points: Points, count: int) -> tuple[MetricTree, int]:
        """A tree over `count` points, and the distances measured to build it."""
        raise NotImplementedError

    def _build(self, rows: Rows) -> dict[str, int]:
        self._quantiser = choose_quantiser(rows)
        self._tree, distances = self._plant(as_points(rows, self._quantiser), rows.shape[0])
        return {"nodes": len(self._tree.nodes) - 1, "build_distances": int(distances)}

    def _search(self, queries: Rows, nearest: Nearest) -> dict[str, int]:
        count, points = queries.shape[0], as_points(queries, self._quantiser)
        reach, home, home_key = np.full(count, np.inf), np.zeros(count, np.int64), np.zeros(count)
        return descend(
            self._tree,
            Queries(points, queries, self._rows, self._quantiser, nearest, reach, home, home_key),
        )


class RandomlyIndexedSearch(IndexedSearch):
    """`random_state` changes the index and the work, but never the neighbours."""

    _parameter_constraints: ClassVar = {
        **NeighborSearch._parameter_constraints,
        "random_state": ["random_state"],
    }

    def __init__(self, n_neighbors: int = 1, random_state: int | None = None) -> None:
        super().__init__(n_neighbors)
        self.random_state = random_state

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(draw_seed(self.random_state))
