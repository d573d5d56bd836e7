"""Search each distinct row once. Copies tie, so no bound can rule any of them out.

The nearest k rows are all copies of the nearest k distinct ones, with ties to the earliest.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.knn.nearest import Nearest, keep
from mlbench.kernels.few_values import sample_positions
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.rows import Rows, is_dense, row_dot

_FEWEST_ROWS, _SAMPLE_ROWS = 1000, 256
_MOST_DISTINCT = 244  # of the sample: a query would tie with about a two-thousandth of the rows
_NO_ROW = -1
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_PROBES = 16


class Duplicates(NamedTuple):
    firsts: np.ndarray  # the first row of each set of copies, in ascending order
    later: np.ndarray  # each row's next copy, if any


def find_duplicates(rows: Rows) -> Duplicates | None:
    """None unless they are common enough to slow a search."""
    count = rows.shape[0]
    if count < _FEWEST_ROWS:
        return None
    if len(_among(rows, sample_positions(count, _SAMPLE_ROWS)).firsts) > _MOST_DISTINCT:
        return None
    return _among(rows, np.arange(count))


def _among(rows: Rows, chosen: np.ndarray) -> Duplicates:
    table = np.full(2 << len(chosen).bit_length(), _NO_ROW, np.int32)
    later, is_first = np.empty(len(chosen), np.int32), np.ones(len(chosen), np.bool_)
    _link(rows, chosen, 1 / (np.arange(rows.shape[1]) + np.pi), table, later, is_first)
    return Duplicates(is_first.nonzero()[0], later)


@helper_by_type
def _are_equal(rows: Any, i: Any, j: Any) -> Compiled:
    def dense(rows: Any, i: int, j: int) -> bool:
        column = 0
        while column < rows.shape[1] and rows[i, column] == rows[j, column]:
            column += 1
        return column == rows.shape[1]

    def compressed(rows: Any, i: int, j: int) -> bool:
        p, q, p_end, q_end = rows.indptr[i], rows.indptr[j], rows.indptr[i + 1], rows.indptr[j + 1]
        while p < p_end and q < q_end:
            if rows.indices[p] != rows.indices[q] or rows.data[p] != rows.data[q]:
                break
            p, q = p + 1, q + 1
        return p == p_end and q == q_end

    return dense if is_dense(rows) else compressed


@kernel
def _link(
    rows: Rows,
    chosen: np.ndarray,
    direction: np.ndarray,
    table: np.ndarray,
    later: np.ndarray,
    is_first: np.ndarray,
) -> None:
    """A row is hashed by its product with `direction`. If its slots are full, it stands alone."""
    for place in range(len(chosen) - 1, -1, -1):
        bits = np.float64(row_dot(rows, chosen[place], direction)).view(np.uint64)
        start, later[place] = (
            np.int64((bits ^ bits >> np.uint64(32)) * _ODD >> np.uint64(33)),
            _NO_ROW,
        )
        for probe in range(_MOST_PROBES):
            slot = (start + probe) & (len(table) - 1)
            if table[slot] == _NO_ROW or _are_equal(rows, chosen[place], chosen[table[slot]]):
                later[place], table[slot] = table[slot], place
                break
        if later[place] != _NO_ROW:
            is_first[later[place]] = False


@kernel
def expand(duplicates: Duplicates, found: Nearest, nearest: Nearest) -> None:
    """Fill `nearest` with copies of the distinct rows that were `found`."""
    for query in range(len(found.rows)):
        for place in range(found.rows.shape[1]):
            row = duplicates.firsts[found.rows[query, place]]
            while row != _NO_ROW and keep(nearest, query, row, found.distances2[query, place]):
                row = duplicates.later[row]
