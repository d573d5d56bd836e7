"""Rows as a tree takes them: in the layout that they came in, and read one value at a time."""

from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite

from mlbench.algorithms.validation import checked_new_data
from mlbench.kernels.jit import Compiled, helper_by_type
from mlbench.kernels.rows import Csr, Rows, as_rows, is_dense, scan_values


def rows_to_predict(model: Any, X: Any) -> Rows:
    """Rows for a fitted model, in the layout that they came in, not yet checked to be finite."""
    return as_rows(checked_new_data(model, X))


def is_complete(rows: Rows) -> bool:
    """Whether no value is missing. Infinity is refused."""
    values = rows.data if isinstance(rows, Csr) else rows
    _, finite = scan_values(values)
    if not finite:
        assert_all_finite(values, allow_nan=True, input_name="X")
    return finite


@helper_by_type
def value_at(rows: Any, i: Any, column: Any) -> Compiled:
    """The value at row i of a column, as float64."""

    def dense(rows: Any, i: int, column: int) -> float:
        return np.float64(rows[np.uint64(i), np.uint64(column)])

    def compressed(rows: Any, i: int, column: int) -> float:
        at, count = rows.indptr[i], rows.indptr[i + 1] - rows.indptr[i]
        if count == 0:
            return 0.0
        while count > 1:
            half = count >> 1
            at += half * (rows.indices[np.uint64(at + half)] <= column)
            count -= half
        return np.float64(rows.data[at]) if rows.indices[at] == column else 0.0

    return dense if is_dense(rows) else compressed
