"""k-means: minimise the summed squared distance from rows to their centres, until no row moves.

Variants differ only in which distances they avoid, so from one start they give the same labels.
"""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_array
from sklearn.utils._param_validation import StrOptions

from mlbench.algorithms.base import COUNT, Estimator
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.kmeans.assigner import Assigner, Labeller
from mlbench.algorithms.kmeans.geometry import Points, prepare_points
from mlbench.algorithms.kmeans.means import Means, inertia
from mlbench.algorithms.kmeans.seeding import draw_centres
from mlbench.algorithms.validation import checked_weights


class KMeans(ClusterMixin, Estimator):
    _parameter_constraints: ClassVar = {
        "n_clusters": [COUNT],
        "init": [StrOptions({"k-means++"}), "array-like"],
        "max_iter": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        init: Any = "k-means++",
        max_iter: int = 1000,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        rows = self._training_rows(X)
        weights, points = checked_weights(sample_weight, rows), prepare_points(rows)
        centres = self._start(points, weights)
        assigner, means = self._assigner(points, centres), Means(rows, weights, self.n_clusters)
        self.n_iter_, self.converged_, moves = 0, False, 0
        labels = assigner.assign()
        while self.n_iter_ < self.max_iter and not self.converged_:
            moved = means.moved(labels)
            self.n_iter_ += 1
            self.converged_ = moved.size == 0
            if not self.converged_:
                labels = assigner.reassign(means.transfer(moved, labels, centres))
                moves += moved.size
        self.labels_, self.cluster_centers_ = labels, centres
        self.inertia_ = self.objective_ = inertia(rows, weights, labels, centres)
        self.work_ = {"iterations": self.n_iter_, "distances": assigner.distances, "moves": moves}
        warn_if_unconverged(self, "Raise max_iter.")
        return self

    def predict(self, X: Any) -> np.ndarray:
        return Assigner(prepare_points(self._new_rows(X)), self.cluster_centers_).assign()

    def _assigner(self, points: Points, centres: np.ndarray) -> Labeller:
        raise NotImplementedError

    def _start(self, points: Points, weights: np.ndarray) -> np.ndarray:
        count, width = points.exact.shape
        if count < self.n_clusters:
            raise ValueError(f"n_samples={count} is too few for n_clusters={self.n_clusters}")
        if isinstance(self.init, str):
            return draw_centres(points, weights, self.n_clusters, self.random_state)
        centres = check_array(self.init, dtype=np.float64, order="C", copy=True, input_name="init")
        if centres.shape != (self.n_clusters, width):
            raise ValueError(f"init has shape {centres.shape}, not {(self.n_clusters, width)}")
        return centres
