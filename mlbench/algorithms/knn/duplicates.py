"""Search each distinct row once. Copies tie, so no bound can rule any of them out.

The nearest k rows are all copies of the nearest k distinct ones, with ties to the earliest.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.knn.nearest import Nearest, keep
from mlbench.kernels.few_values import distinct, sample_positions
from mlbench.kernels.jit import kernel
from mlbench.kernels.rows import Rows, as_matrix, row_dot

_FEWEST_ROWS, _SAMPLE_ROWS = 1000, 256
_MOST_DISTINCT = 248  # of the sample: a query would tie with about a thousandth of the rows


class Duplicates(NamedTuple):
    """The copies of distinct row j are `rows[starts[j]:starts[j + 1]]`, in ascending order."""

    rows: np.ndarray
    starts: np.ndarray

    @property
    def firsts(self) -> np.ndarray:
        return self.rows[self.starts[:-1]]


def find_duplicates(rows: Rows) -> Duplicates | None:
    """None unless they are common enough to slow a search."""
    count, width = rows.shape
    if count < _FEWEST_ROWS:
        return None
    direction = 1 / (np.arange(width) + np.pi)

    def keys_of(chosen: np.ndarray) -> np.ndarray:
        keys = np.empty(len(chosen))
        _project(rows, chosen, direction, keys)
        return keys

    if len(distinct(keys_of(sample_positions(count, _SAMPLE_ROWS)))) > _MOST_DISTINCT:
        return None
    everyone, matrix = np.arange(count), as_matrix(rows)
    _, firsts, groups = np.unique(keys_of(everyone), return_index=True, return_inverse=True)
    # Different rows may share a key.
    firsts = np.where((matrix != matrix[firsts[groups]]).sum(axis=1), everyone, firsts[groups])
    order = np.argsort(firsts, kind="stable")
    return Duplicates(order, np.append(np.flatnonzero(firsts[order] == order), count))


@kernel
def _project(rows: Rows, chosen: np.ndarray, direction: np.ndarray, keys: np.ndarray) -> None:
    for place in range(len(chosen)):
        keys[place] = row_dot(rows, chosen[place], direction)


@kernel
def expand(duplicates: Duplicates, found: Nearest, nearest: Nearest) -> None:
    """Fill `nearest` with copies of the distinct rows that were `found`."""
    for query in range(len(found.rows)):
        for place in range(found.rows.shape[1]):
            j = found.rows[query, place]
            for at in range(duplicates.starts[j], duplicates.starts[j + 1]):
                if not keep(nearest, query, duplicates.rows[at], found.distances2[query, place]):
                    break
