"""A classifier and a regressor round a library that only finds neighbours."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone


class VotingNeighbors(ClassifierMixin, BaseEstimator):
    def __init__(self, n_neighbors: int) -> None:
        self.n_neighbors = n_neighbors

    def _build(self, X: Any) -> Any:
        """The library's index."""
        raise NotImplementedError

    def _search(self, X: Any) -> np.ndarray:
        """The row numbers of each query's neighbours."""
        return self._index.query(X, self.n_neighbors)[1]

    def index(self, X: Any) -> None:
        if self.n_neighbors > len(X):
            raise ValueError(f"n_neighbors is {self.n_neighbors}, but there are {len(X)} rows")
        self._index = self._build(X)

    def neighbours(self, X: Any) -> np.ndarray:
        return self._search(X).reshape(len(X), -1)

    def fit(self, X: Any, y: Any) -> Self:
        self.index(X)
        self.classes_ = np.unique(y)
        self._labels = np.searchsorted(self.classes_, y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        count, classes = len(X), len(self.classes_)
        cells = self._labels[self.neighbours(X)] + classes * np.arange(count)[:, None]
        votes = np.bincount(cells.ravel(), minlength=count * classes)
        return votes.reshape(count, classes) / self.n_neighbors

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class MeanOfNeighbors(RegressorMixin, BaseEstimator):
    def __init__(self, search: VotingNeighbors) -> None:
        self.search = search

    def fit(self, X: Any, y: Any) -> Self:
        self.search_, self._targets = clone(self.search), np.asarray(y)
        self.search_.index(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._targets[self.search_.neighbours(X)].mean(axis=1)
