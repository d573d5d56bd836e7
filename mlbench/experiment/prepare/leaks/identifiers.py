"""Columns that name rows and say nothing of them. In a file sorted by class they give it away.

Measured whole numbers that lie close together collide. Identifiers never do, so distinct values
that are tightly packed, or that rise steadily down the file, were handed out and not measured.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data import column_names
from mlbench.data.dataset import Attribute
from mlbench.data.reader import as_dense

_SAMPLED_ROWS = 200
_FEWEST_ROWS = 8
# So many values or neighbouring pairs are beyond chance.
_MANY = 20
_MOSTLY = 0.9
_LONG_CODE = 1e7
_MOST_ROWS_A_KEY = 10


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
    is_key = column_names.names_a_key(name)
    if is_key and len(distinct) > _MANY and share >= 1 / _MOST_ROWS_A_KEY:
        return True
    has_one_length = distinct[-1] < 10 * distinct[0]
    is_serial = has_one_length and column_names.names_a_serial(name)
    if share >= _MOSTLY and (is_key or is_serial or column_names.names_a_row_number(name)):
        return True
    if share < 0.99 or len(distinct) <= _MANY or column_names.mentions_a_quantity(name):
        return False
    gaps = np.diff(distinct)
    is_packed = (gaps == 1).sum() >= max(_MANY, len(gaps) / 10)
    is_long_code = has_one_length and distinct[0] >= _LONG_CODE
    return bool(is_packed or is_long_code or _rises_steadily(values, gaps))


def _counts_rows(values: np.ndarray, distinct: np.ndarray) -> bool:
    """It goes up or down by one a row. It may start again where files were joined, but not in a
    cycle, as the hour of the week does."""
    steps = np.diff(values)
    if max((steps == 1).mean(), (steps == -1).mean()) < _MOSTLY:
        return False
    if len(distinct) == len(values):
        return True
    runs = np.diff(np.flatnonzero(np.abs(steps) > len(distinct) / 2))
    is_cycle = len(runs) > 0 and np.median(runs) >= _MOSTLY * len(distinct)
    return not is_cycle and len(distinct) > max(2 * _MANY, len(values) / _MANY)


def _rises_steadily(values: np.ndarray, gaps: np.ndarray) -> bool:
    """In order, and unlike a sorted measurement, which thins out at its ends."""
    steps = np.diff(values)
    if max((steps > 0).mean(), (steps < 0).mean()) < 0.98:
        return False
    has_one_step = (gaps == np.median(gaps)).mean() >= 0.5
    is_even = gaps.std() < 1.3 * gaps.mean()  # 1 if they were drawn evenly from a range
    return bool(has_one_step or is_even or (gaps == 1).sum() >= _MANY)
