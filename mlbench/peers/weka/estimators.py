"""scikit-learn-style handles on models that live in Weka's process."""

import itertools
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, RegressorMixin

from mlbench.peers.weka import jvm

_names = map(str, itertools.count())


def _rows(X: Any, labels: np.ndarray | None) -> Iterator[np.ndarray]:
    """Each row's values and, if sparse, their columns. A label is one more column."""
    last = np.empty((X.shape[0], 0)) if labels is None else labels[:, None]
    if not sparse.issparse(X):
        yield from map(np.concatenate, zip(X, last))
        return
    X = sparse.csr_array(sparse.hstack([X, sparse.csr_array(last)], format="csr"))
    X.sum_duplicates()
    for start, stop in itertools.pairwise(X.indptr):
        yield X.data[start:stop]
        yield X.indices[start:stop]


def _value_counts(X: Any, categorical_features: Any) -> np.ndarray:
    """Each column's number of nominal values, or 0."""
    counts = np.zeros(X.shape[1])
    for column in () if categorical_features is None else categorical_features:
        if isinstance(categorical_features, dict):
            counts[column] = categorical_features[column]
        else:
            codes = X[:, [column]].toarray() if sparse.issparse(X) else X[:, column]
            counts[column] = np.nanmax(codes, initial=0) + 1
    return counts


def _unknown_as_missing(X: Any, value_counts: np.ndarray) -> Any:
    """Weka would index past its arrays with a nominal code that it was not told of."""
    if not value_counts.any():
        return X
    limits = np.where(value_counts > 0, value_counts, np.inf)
    if not sparse.issparse(X):
        return np.where(limits <= X, np.nan, X)
    X = sparse.csr_array(X, dtype=np.float64, copy=True)
    X.data[X.data >= limits[X.indices]] = np.nan
    return X


class WekaModel(BaseEstimator):
    """`command` is a Weka class and its options, or a function that makes them from the rows.

    `fit_seconds_`, `predict_seconds_` and `peak_memory_bytes_` are measured inside Java.
    """

    def __init__(
        self, command: list[str] | Callable[[Any], list[str]], categorical_features: Any = None
    ) -> None:
        self.command = command
        self.categorical_features = categorical_features

    def _build(self, X: Any, labels: np.ndarray | None, weights: Any, classes: int = 0) -> None:
        """With no `classes`, the labels are quantities."""
        X = X if sparse.issparse(X) else np.asarray(X)
        command = self.command(X) if callable(self.command) else self.command
        self._value_counts = _value_counts(X, self.categorical_features)
        header = np.append(self._value_counts, [] if labels is None else classes)
        self._jvm, self._name = jvm.shared(), next(_names)
        weakref.finalize(self, self._jvm.drop, self._name).atexit = False
        [[seconds, memory]] = self._send("fit", command, [header], X, labels, weights)
        self.fit_seconds_, self.predict_seconds_ = float(seconds), 0.0
        self.peak_memory_bytes_ = int(memory)

    def _query(self, request: str, X: Any, labelled: bool) -> np.ndarray:
        X = X if sparse.issparse(X) else np.asarray(X)
        if X.shape[1] != len(self._value_counts):
            raise ValueError(f"X has {X.shape[1]} columns, not {len(self._value_counts)}")
        unknown = np.full(X.shape[0], np.nan) if labelled else None
        [seconds, memory], answers = self._send(request, [], [], X, unknown, None)
        self.predict_seconds_ = float(seconds)
        self.peak_memory_bytes_ = max(self.peak_memory_bytes_, int(memory))
        return answers

    def _send(
        self, request: str, command: list[str], header: list[Any], X: Any, labels: Any, weights: Any
    ) -> list[np.ndarray]:
        layout, arrays_a_row = ("sparse", 2) if sparse.issparse(X) else ("dense", 1)
        first = [*header, np.ones(X.shape[0]) if weights is None else weights]
        return self._jvm.ask(
            [request, self._name, layout, *command],
            len(first) + arrays_a_row * X.shape[0],
            itertools.chain(first, _rows(_unknown_as_missing(X, self._value_counts), labels)),
        )

    def describe(self) -> list[np.ndarray]:
        """The model's insides, as laid out by `describe` in Driver.java."""
        return self._jvm.ask(["describe", self._name])


class WekaClassifier(ClassifierMixin, WekaModel):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> WekaClassifier:
        self.classes_, labels = np.unique(y, return_inverse=True)
        self._build(X, labels, sample_weight, len(self.classes_))
        return self

    def predict(self, X: Any) -> np.ndarray:
        # Weka answers NaN when it gives every class zero.
        return self.classes_[np.nan_to_num(self._query("predict", X, True)).astype(np.intp)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._query("distribution", X, True).reshape(-1, len(self.classes_))


class WekaRegressor(RegressorMixin, WekaModel):
    def fit(self, X: Any, y: Any) -> WekaRegressor:
        self._build(X, np.asarray(y, np.float64), None)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._query("predict", X, True)


class WekaKMeans(ClusterMixin, WekaModel):
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> WekaKMeans:
        self._build(X, None, sample_weight)
        [iterations], labels, *centres = self.describe()
        self.n_iter_, self.labels_ = int(iterations), labels.astype(np.intp)
        self.cluster_centers_ = np.array(centres)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._query("predict", X, False).astype(np.intp)
