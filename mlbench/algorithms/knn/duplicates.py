"""Search each distinct row once. Copies tie, so no bound can rule any of them out.

The nearest k rows are all copies of the nearest k distinct ones, if each of those takes part in
ties as its best-placed copy would.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.knn.nearest import Nearest, keep, tie_order
from mlbench.kernels.few_values import sample_positions
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.rows import Rows, is_dense, prefetch_ahead, row_dot

_FEWEST_ROWS, _SAMPLE_ROWS = 1000, 256
_MOST_DISTINCT = 244  # of the sample: a query would tie with about a two-thousandth of the rows
_NO_ROW = -1
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_PROBES = 16


class Duplicates(NamedTuple):
    firsts: np.ndarray  # the copy that wins ties, for each distinct row
    later: np.ndarray  # each row's next copy in the order of ties, if any


def find_duplicates(rows: Rows, weights: np.ndarray | None) -> Duplicates | None:
    """Rows of no weight are left out. None if all have weight, and few have copies."""
    count, has_absent = rows.shape[0], weights is not None and not weights.all()
    if not (has_absent or _has_many_copies(rows)):
        return None
    order = tie_order(count)
    found = _among(rows, order if weights is None else order[weights[order] > 0])
    found.firsts[tie_order(len(found.firsts))] = found.firsts.copy()
    return found


def _has_many_copies(rows: Rows) -> bool:
    if (count := rows.shape[0]) < _FEWEST_ROWS:
        return False
    return len(_among(rows, sample_positions(count, _SAMPLE_ROWS)).firsts) <= _MOST_DISTINCT


def _among(rows: Rows, chosen: np.ndarray) -> Duplicates:
    """Copies, and the first of each, keep the order of `chosen`."""
    table = np.full(2 << len(chosen).bit_length(), _NO_ROW, np.int32)
    later, is_first = np.empty(rows.shape[0], np.int32), np.ones(rows.shape[0], np.bool_)
    direction = 1 / (np.arange(rows.shape[1]) + np.pi)
    _link(rows, chosen[::-1].copy(), direction, table, later, is_first)
    return Duplicates(chosen[is_first[chosen]], later)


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
    backwards: np.ndarray,
    direction: np.ndarray,
    table: np.ndarray,
    later: np.ndarray,
    is_first: np.ndarray,
) -> None:
    """A row is hashed by its product with `direction`. If its slots are full, it stands alone."""
    for place, row in enumerate(backwards):
        prefetch_ahead(rows, backwards, place)
        bits = np.float64(row_dot(rows, row, direction)).view(np.uint64)
        start = np.int64((bits ^ bits >> np.uint64(32)) * _ODD >> np.uint64(33))
        later[row] = _NO_ROW
        for probe in range(_MOST_PROBES):
            slot = (start + probe) & (len(table) - 1)
            if table[slot] == _NO_ROW or _are_equal(rows, row, table[slot]):
                later[row], table[slot] = table[slot], row
                break
        if later[row] != _NO_ROW:
            is_first[later[row]] = False


@kernel
def expand(duplicates: Duplicates, found: Nearest, nearest: Nearest) -> None:
    """Fill `nearest` with copies of the distinct rows that were `found`."""
    for query in range(len(found.rows)):
        for place in range(found.rows.shape[1]):
            row = duplicates.firsts[found.rows[query, place]]
            while row != _NO_ROW and keep(nearest, query, row, found.distances2[query, place]):
                row = duplicates.later[row]
