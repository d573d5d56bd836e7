"""Their trees as scikit-learn-style classifiers."""

from importlib import import_module
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from mlbench.peers.voting import VotingNeighbors


class ScipyNeighbors(VotingNeighbors):
    def __init__(self, n_neighbors: int, n_jobs: int) -> None:
        super().__init__(n_neighbors)
        self.n_jobs = n_jobs

    def _build(self, X: Any) -> Any:
        return KDTree(X, leafsize=32, balanced_tree=False)  # quicker than its defaults

    def _search(self, X: Any) -> np.ndarray:
        return self._index.query(X, self.n_neighbors, workers=self.n_jobs)[1]


class PykdtreeNeighbors(VotingNeighbors):
    """Its threads come from OpenMP."""

    def _build(self, X: Any) -> Any:
        return import_module("pykdtree.kdtree").KDTree(X)
