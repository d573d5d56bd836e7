"""Copies of rows that pose the same softmax problem, where rounding would hide its optimum.

The bias is free, so moving a column's origin changes nothing but the bias.
"""

import numpy as np
from scipy import sparse

from mlbench.algorithms.linear.smooth.moments import Moments
from mlbench.kernels.rows import Csr, Rows, as_matrix, as_rows

_LARGE = 1000  # float32 rounds the gradient of a larger column by more than the usual `tol`
_FAR, _FAR_IF_LARGE = 100, 3  # standard deviations from zero


def far_origin(rows: Rows, row: int, moments: Moments, alpha: float) -> np.ndarray:
    """That row's value in each column that lies far from zero, such as a date, and 0 elsewhere.

    Unlike the rounded mean, it takes a constant column to exactly zero.
    """
    deviations = np.where(np.abs(moments.mean) > _LARGE, _FAR_IF_LARGE, _FAR)
    far = moments.mean**2 > deviations**2 * (moments.variances + alpha)
    if not far.any():
        return np.zeros(len(far), rows.dtype)
    return np.where(far, as_rows(as_matrix(rows)[row : row + 1], dense=True)[0], 0)


def shifted(rows: Rows, origin: np.ndarray) -> Rows:
    """Sparse rows stay sparse: a column that is far from zero has few zeros."""
    if not isinstance(rows, Csr):
        return as_rows(rows - origin)
    ones = sparse.csr_array(np.ones((rows.shape[0], 1), rows.dtype))
    return as_rows(as_matrix(rows) - ones @ sparse.csr_array(origin[None]))


def needs_widening(rows: Rows, moments: Moments) -> bool:
    return rows.dtype == np.float32 and bool(moments.magnitudes.max() > _LARGE)


def widened(rows: Rows) -> Rows:
    return as_rows(as_matrix(rows).astype(np.float64))
