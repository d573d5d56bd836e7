"""Nearest neighbours: a search, which subclasses supply, and then a vote or a mean."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlbench.algorithms.base import COUNT, Classifier, Regressor, Supervised, is_table
from mlbench.algorithms.knn.duplicates import expand, find_duplicates
from mlbench.algorithms.knn.nearest import Nearest, nothing_found
from mlbench.algorithms.linear.scores import winners
from mlbench.algorithms.sharing import is_sharing, shared
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.rows import Rows, take


class NeighborSearch(Supervised):
    """Exact Euclidean neighbours. Each counts for its weight, and a row of no weight is never one.
    Like scikit-learn's, the model refers to the training array and does not copy it."""

    _parameter_constraints: ClassVar = {"n_neighbors": [COUNT]}

    def __init__(self, n_neighbors: int = 1) -> None:
        self.n_neighbors = n_neighbors

    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        return super()._keeps_dense(shape, nonzeros) or is_table(shape, nonzeros)

    def _build(self, rows: Rows) -> dict[str, int]:
        """Index the rows to be searched, which are also `self._rows`. Returns work counts."""
        raise NotImplementedError

    def _search(self, queries: Rows, nearest: Nearest) -> dict[str, int]:
        """Fill `nearest`. Returns work counts."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        means = self.get_params() | {"n_neighbors": None} if is_sharing() else None
        first = shared("index", means, lambda: self._indexed(X, y, sample_weight))
        self.__dict__.update(vars(first), n_neighbors=self.n_neighbors, work_=dict(first.work_))
        return self

    def _indexed(self, X: Any, y: Any, sample_weight: Any) -> Self:
        rows, self._target = self._training_set(X, y)
        weights = None if sample_weight is None else checked_weights(sample_weight, rows)
        self._weights = None if weights is None else weights / weights.max()
        self._all_rows, self._duplicates = rows, find_duplicates(rows, self._weights)
        self._rows = take(rows, self._duplicates.firsts) if self._duplicates else rows
        self.n_samples_fit_ = int(
            rows.shape[0] if self._weights is None else np.count_nonzero(self._weights)
        )
        self.work_ = self._build(self._rows)
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Distances and row numbers. Without `X`, each training row's, itself left out."""
        if X is None:
            check_is_fitted(self)
        queries = self._all_rows if X is None else self._new_rows(X)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        available = self.n_samples_fit_ - (X is None)
        if not 1 <= k <= available:
            why = ". Rows of no weight do not count" * (self.n_samples_fit_ < len(self._target))
            why += ". A row is not its own neighbour" * (X is None)
            raise ValueError(f"n_neighbors must be from 1 to n_samples = {available}, not {k}{why}")
        nearest = self._nearest(queries, k + (X is None))
        distances2, rows = _without_self(nearest) if X is None else nearest
        return (np.sqrt(distances2), rows) if return_distance else rows

    def _nearest(self, queries: Rows, k: int) -> Nearest:
        """In a search, those that were found for a larger k serve."""
        known: list[Nearest] = shared("neighbours", None, list)
        if known and known[0].rows.shape[1] >= k:
            return Nearest(*(np.ascontiguousarray(part[:, :k]) for part in known[0]))
        found = nearest = nothing_found(queries.shape[0], k)
        if self._duplicates:
            found = nothing_found(queries.shape[0], min(k, self._rows.shape[0]))
        self.work_.update(self._search(queries, found))
        if self._duplicates:
            expand(self._duplicates, found, nearest)
        known[:] = [nearest]
        return nearest

    def vote(self, neighbours: np.ndarray) -> np.ndarray:
        """The predictions that follow from `kneighbors`' row numbers."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        return self.vote(self.kneighbors(X, return_distance=False))


class Averaging(NeighborSearch, Regressor):
    def vote(self, neighbours: np.ndarray) -> np.ndarray:
        if self._weights is not None:
            return np.average(self._target[neighbours], axis=1, weights=self._weights[neighbours])
        return np.einsum("ij->i", self._target[neighbours]) / neighbours.shape[1]


class Voting(NeighborSearch, Classifier):
    """Equal votes go to the lowest class."""

    def vote(self, neighbours: np.ndarray) -> np.ndarray:
        return self.classes_[winners(self.vote_shares(neighbours))]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.vote_shares(self.kneighbors(X, return_distance=False))

    def vote_shares(self, neighbours: np.ndarray) -> np.ndarray:
        """The probabilities that follow from them."""
        (count, k), classes = neighbours.shape, len(self.classes_)
        cells = self._target[neighbours] + classes * np.arange(count)[:, None]
        weights = None if self._weights is None else self._weights[neighbours.ravel()]
        votes = np.bincount(cells.ravel(), weights, count * classes).reshape(count, classes)
        return votes / (k if weights is None else votes.sum(axis=1, keepdims=True))


def _without_self(nearest: Nearest) -> Nearest:
    count = len(nearest.rows)
    others = nearest.rows != np.arange(count)[:, None]
    others[others.all(axis=1), -1] = False  # crowded out by its copies, or of no weight
    return Nearest(*(found[others].reshape(count, -1) for found in nearest))
