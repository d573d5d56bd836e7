"""Imputation, scaling and one-hot coding, all fitted on training rows only.

Sparse rows stay sparse: they are scaled but never shifted, which changes no distance. Dense rows
become sparse if one-hot coding would make them large and nearly all zeros.
"""

import warnings
from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.sparsefuncs import min_max_axis

from mlbench.data.dataset import Attribute
from mlbench.data.prepared import level_counts
from mlbench.data.reader import as_dense

# One-hot coding may give sparse rows this many new entries, or as many as they have.
_SPARE_ENTRIES = 1_000_000
_SMALL_ARRAY = 1 << 22
_MOST_CELLS_A_VALUE = 16


def is_too_sparse_for_an_array(rows: int, columns: int, values: int) -> bool:
    """Whether an array would be both large, and out of proportion to the values in it."""
    return rows * columns > max(_SMALL_ARRAY, _MOST_CELLS_A_VALUE * values)


class Preprocessor(TransformerMixin, BaseEstimator):
    """Takes rows whose columns are `attributes`, with nominal values as codes and NaN for gaps.

    A missing nominal value is a level of its own. `gaps` declares the columns where later rows
    have some, as `attributes` declares their other levels. With `fills_any_gap`, the rest may have
    some too, and a nominal one gets its commonest value. With `raw`, codes and NaN are kept.
    """

    def __init__(
        self,
        attributes: Sequence[Attribute],
        scale: str = "none",
        raw: bool = False,
        gaps: Collection[int] = (),
        fills_any_gap: bool = False,
    ) -> None:
        self.attributes, self.scale, self.raw, self.gaps = attributes, scale, raw, gaps
        self.fills_any_gap = fills_any_gap

    def fit(self, X: Any, y: Any = None) -> Self:
        declared = level_counts(self.attributes)
        gaps = set() if self.raw else {*self.gaps, *columns_with_gaps(X)}
        levels = {column: count + (column in gaps) for column, count in declared.items()}
        self.n_features_in_ = X.shape[1]
        self.fill_ = self.scaling_ = None
        if gaps or (self.fills_any_gap and not self.raw):
            self.fill_ = _moments(X)[0].astype(X.dtype)
            self.fill_[list(declared)] = list(declared.values())
            if whole := [at for at in declared if self.fills_any_gap and at not in gaps]:
                self.fill_[whole] = _commonest(X[:, whole])
        width = X.shape[1] + sum(count - 1 for count in declared.values() if count > 2)
        self.is_sparse_ = sparse.issparse(X) or is_too_sparse_for_an_array(len(X), width, X.size)
        X = self._imputed(X)
        if self.scale != "none":
            self.scaling_ = shift, spread = _scaling(X, self.scale)
            shift[list(levels)], spread[list(levels)] = 0, 1
        # A column of two values is 0 or 1 already.
        self.levels_ = {} if self.raw else {at: count for at, count in levels.items() if count > 2}
        # A first value is stored as nothing, so a column for each could make sparse rows dense.
        added = X.shape[0] * len(self.levels_)
        self.skips_first_ = sparse.issparse(X) and added > max(X.nnz, _SPARE_ENTRIES)
        return self

    def transform(self, X: Any) -> Any:
        X = self._imputed(X)
        X = X if self.scaling_ is None else _scaled(X, *self.scaling_)
        return self._one_hot(X) if self.levels_ else X

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = [one.name for at, one in enumerate(self.attributes) if at not in self.levels_]
        for at, count in self.levels_.items():
            labels = [*self.attributes[at].values, "?"][self.skips_first_ : count]
            names += [f"{self.attributes[at].name}={label}" for label in labels]
        return np.array(names, object)

    def _imputed(self, X: Any) -> Any:
        if self.fill_ is None:
            return X
        if sparse.issparse(X):
            return _with_values(X, np.where(np.isnan(X.data), self.fill_[X.indices], X.data))
        return np.where(np.isnan(X), self.fill_, X)

    def _one_hot(self, X: Any) -> Any:
        """The nominal columns move to the end, a column a value."""
        codes, counts = X[:, list(self.levels_)], np.array(list(self.levels_.values()))
        if self.skips_first_:
            rows, columns, found = sparse.find(codes)
        else:
            rows, columns = np.indices(codes.shape).reshape(2, -1)
            found = as_dense(codes).ravel()
        starts = np.append(0, np.cumsum(counts - self.skips_first_))
        offsets = starts[columns] + found - self.skips_first_
        places = rows.astype(np.int32), offsets.astype(np.int32)
        plain = X[:, np.setdiff1d(np.arange(X.shape[1]), list(self.levels_))]
        if self.is_sparse_:
            ones = sparse.csr_array((np.ones(len(rows), X.dtype), places), (X.shape[0], starts[-1]))
            return sparse.hstack([sparse.csr_array(plain), ones], format="csr")
        coded = np.zeros((X.shape[0], plain.shape[1] + starts[-1]), X.dtype)
        coded[:, : plain.shape[1]] = plain
        coded[places[0], plain.shape[1] + places[1]] = 1
        return coded


def _moments(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, without NaN. The latter is 1 if constant."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all-NaN columns
        scaler = StandardScaler(with_mean=False).fit(X)
    return np.nan_to_num(scaler.mean_), np.nan_to_num(scaler.scale_, nan=1)


def _commonest(codes: Any) -> list[int]:
    by_column, found = sparse.csc_array(codes), []
    by_column.eliminate_zeros()
    for stored in np.split(by_column.data, by_column.indptr[1:-1]):
        counts = np.bincount(stored.astype(np.intp), minlength=1)
        counts[0] = codes.shape[0] - len(stored)
        found.append(int(counts.argmax()))
    return found


def columns_with_gaps(X: Any) -> list[int]:
    if sparse.issparse(X):
        return np.unique(X.indices[np.isnan(X.data)]).tolist()
    return np.flatnonzero(np.isnan(X).any(axis=0)).tolist()


def _with_values(X: Any, values: np.ndarray) -> Any:
    return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)


def _scaling(X: Any, scale: str) -> tuple[np.ndarray, np.ndarray]:
    if scale == "standard":
        return _moments(X)
    if sparse.issparse(X):
        low, high = min_max_axis(X, axis=0, ignore_nan=True)
    else:
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    return np.nan_to_num(low), np.where(high > low, high - low, 1)


def _scaled(X: Any, shift: np.ndarray, spread: np.ndarray) -> Any:
    if sparse.issparse(X):
        return _with_values(X, X.data / spread.astype(X.dtype)[X.indices])
    scaled = X - shift.astype(X.dtype)
    scaled /= spread.astype(X.dtype)
    return scaled
