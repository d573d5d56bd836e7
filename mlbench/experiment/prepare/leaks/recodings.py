"""Columns that are the target recoded: one value for each class, and one class for each value.

A column with several values in a class stays, however well it predicts. A quantity is recoded by
a column that holds it, or its logarithm, in another unit.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from mlbench.data.reader import as_dense
from mlbench.experiment.prepare.splits import spread_rows

_SAMPLED_ROWS = 256
_CHANCE = 1e-3
_FEWEST_QUANTITIES = 20
_ROUNDING = 1e-4  # 1 - correlation


def find_recodings(X: Any, y: np.ndarray) -> list[int]:
    """Their positions. Columns that mark every class, or all but one, are one recoding too."""
    classes = int(y.max()) + 1
    whole: list[int] = []
    marks: dict[int, int] = {}
    for column in _candidates(X, y).tolist():
        values = as_dense(X[:, [column]])[:, 0]
        known = ~np.isnan(values)
        # A blank may be a code of its own, or just a gap.
        for rows in (slice(None), known):
            codes = _code_of_each_class(values[rows], y[rows], classes)
            if codes is None or not _is_beyond_chance(y[rows], X.shape[1]):
                continue
            sizes = np.bincount(codes)
            if len(sizes) == classes:
                whole.append(column)
            elif len(sizes) == 2 and sizes.min() == 1:
                marks[column] = int(np.flatnonzero(codes == sizes.argmin())[0])
            break
    return sorted([*whole, *(marks if len(set(marks.values())) >= classes - 1 else ())])


def find_conversions(X: Any, y: np.ndarray) -> list[int]:
    """Their positions. Even when rounded, such a column never moves against the target."""
    if X.shape[1] < 2 or (sparse.issparse(X) and X.shape[1] > X.shape[0]):
        return []
    order = np.argsort(y, kind="stable")
    sample = X[order[:: max(1, len(y) // _SAMPLED_ROWS)]]
    columns = np.arange(X.shape[1])
    if sparse.issparse(X):
        columns = np.flatnonzero(np.bincount(sample.indices, minlength=len(columns)) > 2)
    cells = as_dense(sample[:, columns])
    is_steady = ~(cells[1:] > cells[:-1]).any(axis=0) ^ ~(cells[1:] < cells[:-1]).any(axis=0)
    steady = columns[is_steady].tolist()
    return [at for at in steady if _converts(as_dense(X[:, [at]])[order, 0], y[order])]


def _converts(values: np.ndarray, y: np.ndarray) -> bool:
    """`y` is in order."""
    values, y = values[np.isfinite(values)].astype(np.float64), y[np.isfinite(values)]
    steps = np.diff(values)
    if len(y) < _FEWEST_QUANTITIES or ((steps > 0).any() and (steps < 0).any()):
        return False
    with np.errstate(all="ignore"):
        forms = (values, y), (values, np.log(y)), (values, np.log1p(y)), (np.log(values), y)
        return any(abs(np.corrcoef(*pair)[0, 1]) > 1 - _ROUNDING for pair in forms)


def _candidates(X: Any, y: np.ndarray) -> np.ndarray:
    """The columns that vary in a sample, but within no class."""
    columns = np.arange(X.shape[1])
    if sparse.issparse(X):
        # Here a column that marks one class is a word or a hashed feature, and no field.
        if X.shape[1] > X.shape[0]:
            return columns[:0]
        stored = np.bincount(X.indices, minlength=X.shape[1])
        columns = np.flatnonzero(stored >= (len(y) - np.bincount(y).max()) / 2)
        X = X[:, columns]
    rows = spread_rows(y, _SAMPLED_ROWS)
    rows = rows[np.argsort(y[rows])]
    cells, starts = as_dense(X[rows]), np.unique(y[rows], return_index=True)[1]
    varies_within = (np.fmax.reduceat(cells, starts) > np.fmin.reduceat(cells, starts)).any(axis=0)
    return columns[~varies_within & (cells != cells[0]).any(axis=0)]


def _code_of_each_class(values: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray | None:
    """The rank of the one value that each class has, if each has one."""
    ranks, codes = np.unique(values, return_inverse=True)[1], np.full(classes, -1)
    codes[y] = ranks
    return codes if codes.min() >= 0 and np.array_equal(codes[y], ranks) else None


def _is_beyond_chance(y: np.ndarray, columns: int) -> bool:
    """Among few rows, or with one row in a class, some column may match by luck."""
    log_orders = gammaln(len(y) + 1) - gammaln(np.bincount(y) + 1).sum()
    return bool(log_orders > np.log(columns / _CHANCE))
