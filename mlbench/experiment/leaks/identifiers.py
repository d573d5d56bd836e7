"""Columns that name rows and say nothing of them. In a file sorted by class they give it away.

Measured whole numbers that lie close together collide. Identifiers never do, so distinct values
that are tightly packed, or that rise evenly down the file, were handed out and not measured.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute
from mlbench.data.reader import as_dense
from mlbench.experiment.column_names import names_a_key, names_a_quantity, names_an_identifier

_SAMPLED_ROWS = 200
_FEWEST_ROWS = 8
# So many values or neighbouring pairs are beyond chance.
_MANY = 20
_MOSTLY = 0.9
_LONG_CODE = 1e7


def find_identifiers(X: Any, rows: np.ndarray, attributes: Sequence[Attribute]) -> list[int]:
    """Their positions, judged on `rows`, which hold each row of the file once and in order."""
    if len(rows) < _FEWEST_ROWS:
        return []
    found = []
    for column in _candidates(X, rows).tolist():
        values = as_dense(X[:, [column]])[rows, 0].astype(np.float64)
        values = values[~np.isnan(values)]
        if 2 * len(values) > len(rows) and _is_identifier(attributes[column], values):
            found.append(column)
    return found


def _candidates(X: Any, rows: np.ndarray) -> np.ndarray:
    """The columns whose values are whole and varied in a sample, so that the rest cost nothing."""
    columns = np.arange(X.shape[1])
    sample = X[rows[:: max(1, len(rows) // _SAMPLED_ROWS)]]
    if sparse.issparse(X):
        stored = np.bincount(sample.indices, minlength=X.shape[1])
        columns = np.flatnonzero(2 * stored > sample.shape[0])
        sample = sample[:, columns]
    sample = np.sort(as_dense(sample), axis=0)
    is_whole = ~(sample > np.floor(sample)).any(axis=0) & ~np.isinf(sample).any(axis=0)
    distinct = 1 + (sample[1:] > sample[:-1]).sum(axis=0)
    span = np.fmax.reduce(sample) - np.fmin.reduce(sample)
    return columns[is_whole & (distinct >= _FEWEST_ROWS) & (span >= len(rows) / (2 * _MANY))]


def _is_identifier(attribute: Attribute, values: np.ndarray) -> bool:
    distinct, name = np.unique(values), attribute.name
    if not (np.isfinite(values).all() and np.array_equal(values, np.floor(values))):
        return False
    share = len(distinct) / len(values)
    if attribute.kind == "nominal":
        return share >= _MOSTLY and len(distinct) > _MANY
    if _counts_rows(values, distinct):
        return True
    if names_a_key(name) and len(distinct) > _MANY and share >= 1 / _MANY:
        return True
    if share >= _MOSTLY and names_an_identifier(name):
        return True
    if share < 0.99 or len(distinct) <= _MANY or names_a_quantity(name):
        return False
    gaps = np.diff(distinct)
    is_packed = (gaps == 1).sum() >= max(_MANY, len(gaps) / 2)
    is_long_code = distinct[0] >= _LONG_CODE and distinct[-1] < 10 * distinct[0]
    return bool(is_packed or is_long_code or _is_serial(values, gaps))


def _counts_rows(values: np.ndarray, distinct: np.ndarray) -> bool:
    """It goes up or down by one a row. It may start again, where files were joined."""
    steps = np.diff(values)
    is_counter = max((steps == 1).mean(), (steps == -1).mean()) >= _MOSTLY
    is_long = len(distinct) > max(2 * _MANY, len(values) / _MANY)
    return bool(is_counter and (len(distinct) == len(values) or is_long))


def _is_serial(values: np.ndarray, gaps: np.ndarray) -> bool:
    """In order, and unlike a measurement that the file is sorted by, whose gaps are uneven."""
    steps = np.diff(values)
    if max((steps > 0).mean(), (steps < 0).mean()) < 0.98:
        return False
    is_even = gaps.std() < 0.8 * gaps.mean()
    return bool(is_even or (gaps == 1).sum() >= _MANY or values.max() < 1.5 * values.min())
