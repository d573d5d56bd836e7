"""A classifier round a library that only finds neighbours."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class VotingNeighbors(ClassifierMixin, BaseEstimator):
    def __init__(self, n_neighbors: int) -> None:
        self.n_neighbors = n_neighbors

    def _build(self, X: Any) -> Any:
        """The library's index."""
        raise NotImplementedError

    def _search(self, X: Any) -> np.ndarray:
        """The row numbers of each query's neighbours."""
        return self._index.query(X, self.n_neighbors)[1]

    def fit(self, X: Any, y: Any) -> Self:
        if self.n_neighbors > len(X):
            raise ValueError(f"n_neighbors is {self.n_neighbors}, but there are {len(X)} rows")
        self.classes_ = np.unique(y)
        self._labels, self._index = np.searchsorted(self.classes_, y), self._build(X)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        count, classes = len(X), len(self.classes_)
        cells = (
            self._labels[self._search(X).reshape(count, -1)] + classes * np.arange(count)[:, None]
        )
        votes = np.bincount(cells.ravel(), minlength=count * classes)
        return votes.reshape(count, classes) / self.n_neighbors

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
