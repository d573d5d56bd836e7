"""Imputation, scaling and one-hot coding, all fitted on training rows only.

Sparse rows stay sparse: they are scaled but never shifted, which changes no distance. Dense rows
become sparse if one-hot coding would make them large and nearly all zeros.
"""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils.sparsefuncs import min_max_axis

# One-hot coding may give sparse rows this many new entries, or as many as they have.
_SPARE_ENTRIES = 1_000_000
_SMALL_ARRAY = 1 << 22
_MOST_CELLS_A_VALUE = 16


def has_missing(X: Any) -> bool:
    return bool(np.isnan(X.data if sparse.issparse(X) else X).any())


def is_too_sparse_for_an_array(rows: int, columns: int, values: int) -> bool:
    """Whether an array would be both large, and out of proportion to the values in it."""
    return rows * columns > max(_SMALL_ARRAY, _MOST_CELLS_A_VALUE * values)


def encodes_as_sparse(X: Any, nominal: dict[int, int]) -> bool:
    """Whether these rows are sparse once each nominal value has a column."""
    columns = X.shape[1] + sum(values - 1 for values in nominal.values() if values > 2)
    return sparse.issparse(X) or is_too_sparse_for_an_array(X.shape[0], columns, X.size)


def preprocess(parts: list[Any], nominal: dict[int, int], scale: str, raw: bool) -> list[Any]:
    """Transform each matrix by what the first one shows. With `raw`, codes and NaN are kept."""
    as_sparse = encodes_as_sparse(parts[0], nominal)
    if not raw and any(map(has_missing, parts)):
        fill = _moments(parts[0])[0].astype(parts[0].dtype)
        # A missing nominal value takes the next code, as a level of its own.
        gaps = set().union(*map(_columns_with_gaps, parts))
        fill[list(nominal)] = list(nominal.values())
        nominal = {column: values + (column in gaps) for column, values in nominal.items()}
        parts = [_imputed(X, fill) for X in parts]
    if scale != "none":
        shift, spread = _scaling(parts[0], scale)
        shift[list(nominal)], spread[list(nominal)] = 0, 1
        parts = [_scaled(X, shift, spread) for X in parts]
    if not raw and nominal:
        skip_first = _skips_first_value(parts[0], nominal)
        parts = [_one_hot(X, nominal, skip_first, as_sparse) for X in parts]
    return parts


def _moments(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, without NaN. The latter is 1 if constant."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all-NaN columns
        scaler = StandardScaler(with_mean=False).fit(X)
    return np.nan_to_num(scaler.mean_), np.nan_to_num(scaler.scale_, nan=1)


def _columns_with_gaps(X: Any) -> list[int]:
    if sparse.issparse(X):
        return np.unique(X.indices[np.isnan(X.data)]).tolist()
    return np.flatnonzero(np.isnan(X).any(axis=0)).tolist()


def _with_values(X: Any, values: np.ndarray) -> Any:
    return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)


def _imputed(X: Any, fill: np.ndarray) -> Any:
    if sparse.issparse(X):
        return _with_values(X, np.where(np.isnan(X.data), fill[X.indices], X.data))
    return np.where(np.isnan(X), fill, X)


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


def _skips_first_value(X: Any, nominal: dict[int, int]) -> bool:
    """A first value is stored as nothing, so a column for each could make sparse rows dense."""
    added = X.shape[0] * sum(values > 2 for values in nominal.values())
    return sparse.issparse(X) and added > max(X.nnz, _SPARE_ENTRIES)


def _one_hot(X: Any, nominal: dict[int, int], skip_first: bool, as_sparse: bool) -> Any:
    """A column of two values is 0 or 1 already. The rest move to the end, a column a value."""
    wide = {column: values for column, values in nominal.items() if values > 2}
    if not wide:
        return X
    codes = X[:, list(wide)]
    if skip_first:
        rows, columns, found = sparse.find(codes)
    else:
        rows, columns = np.indices(codes.shape).reshape(2, -1)
        found = (codes.toarray() if sparse.issparse(X) else codes).ravel()
    starts = np.cumsum([0, *(values - skip_first for values in wide.values())])
    places = rows.astype(np.int32), (starts[columns] + found - skip_first).astype(np.int32)
    plain = X[:, np.setdiff1d(np.arange(X.shape[1]), list(wide))]
    if as_sparse:
        ones = sparse.csr_array((np.ones(len(rows), X.dtype), places), (X.shape[0], starts[-1]))
        return sparse.hstack([sparse.csr_array(plain), ones], format="csr")
    coded = np.zeros((X.shape[0], plain.shape[1] + starts[-1]), X.dtype)
    coded[:, : plain.shape[1]] = plain
    coded[places[0], plain.shape[1] + places[1]] = 1
    return coded
