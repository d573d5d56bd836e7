"""faiss's flat index and k-means as scikit-learn-style estimators."""

from typing import Any

import faiss
import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from mlbench.peers.voting import VotingNeighbors


def _floats(values: Any) -> np.ndarray:
    return np.ascontiguousarray(values, np.float32)


class FlatNeighbors(VotingNeighbors):
    def _build(self, X: Any) -> Any:
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(_floats(X))
        return index

    def _search(self, X: Any) -> np.ndarray:
        return self._index.search(_floats(X), self.n_neighbors)[1]


class FaissKMeans(ClusterMixin, BaseEstimator):
    """Lloyd's algorithm on every row. faiss stops when the inertia no longer changes."""

    def __init__(self, n_clusters: int, init: Any, max_iter: int, random_state: int) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> FaissKMeans:
        X, given = _floats(X), not isinstance(self.init, str)
        self._kmeans = faiss.Kmeans(
            X.shape[1],
            self.n_clusters,
            niter=self.max_iter,
            seed=self.random_state % 2**31,
            init_method=faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS,
            min_points_per_centroid=1,
            max_points_per_centroid=len(X),  # or it clusters a sample
        )
        weights = None if sample_weight is None else _floats(sample_weight)
        self._kmeans.train(X, weights, _floats(self.init) if given else None)
        self.cluster_centers_ = self._kmeans.centroids
        self.n_iter_ = len(self._kmeans.iteration_stats or ())
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._kmeans.assign(_floats(X))[1]
