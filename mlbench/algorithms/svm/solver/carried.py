"""Kernel values that a fit on all the rows hands to its warm folds.

Warm or cold, a fold needs the kernel row of each support vector, and most of its support vectors
are those of the whole. A value is used again only if both of its rows reach the fold unchanged,
which a fold's own scaling may prevent.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlbench.algorithms.svm.pairs import class_pairs
from mlbench.algorithms.svm.solver.kernel_matrix import KnownBlock, KnownRows
from mlbench.algorithms.svm.solver.short_rows import has_short_rows
from mlbench.kernels.distances import Space, as_columns
from mlbench.kernels.parallel import each
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rbf import kernel_rows, new_distances, rbf_spaces
from mlbench.kernels.rows import Rows

_MOST_CHANGED = 0.25  # of the rows
_ROWS_AT_ONCE = 2048


class _Block(NamedTuple):
    """Between one class's `members` and the `support` vectors of all the pairs that it is in."""

    support: np.ndarray
    members: np.ndarray
    values: np.ndarray


class CarriedKernel(NamedTuple):
    """`blocks` are by class. The last ones are left out if there is no room for them."""

    rows: np.ndarray
    labels: np.ndarray
    gamma: float
    blocks: list[_Block]


def carry_kernel(
    rows: Rows, labels: np.ndarray, beta: sparse.csr_array, gamma: float, room: float
) -> CarriedKernel | None:
    """None for sparse or short rows, whose values cost little more to compute than to copy."""
    if not isinstance(rows, np.ndarray) or has_short_rows(space := rbf_spaces(gamma, rows)[0]):
        return None
    classes, wanted = int(labels.max()) + 1, []
    for own in range(classes):
        in_pairs = beta[:, [at for at, pair in enumerate(class_pairs(classes)) if own in pair]]
        support, members = np.flatnonzero(np.diff(in_pairs.indptr)), np.flatnonzero(labels == own)
        if (room := room - 4 * len(support) * padded(len(members))) < 0:
            break
        wanted.append((support, members))
    blocks = each(lambda both: _Block(*both, _values(space, *both)), wanted)
    return CarriedKernel(rows.copy(), labels, gamma, blocks) if blocks[1:] else None


def _values(space: Space, support: np.ndarray, members: np.ndarray) -> np.ndarray:
    columns = as_columns(space, members)
    values = aligned_empty((len(support), len(columns.norms)), np.float32)
    kernel_rows(space, support, columns, new_distances(columns), values, np.arange(len(support)))
    return values


class FoldKernel:
    """What a fold can use. `origins` has the number of each of its rows in the whole."""

    def __init__(
        self, whole: CarriedKernel, origins: np.ndarray, rows: Any, labels: np.ndarray
    ) -> None:
        self._whole, self._origins = whole, origins
        self._is_same = np.zeros(len(origins), bool)
        is_alike = isinstance(rows, np.ndarray) and rows.shape[1] == whole.rows.shape[1]
        if is_alike and np.array_equal(whole.labels[origins], labels):
            each(lambda at: self._compare(rows, at), range(0, len(origins), _ROWS_AT_ONCE))

    def _compare(self, rows: np.ndarray, first: int) -> None:
        some = slice(first, first + _ROWS_AT_ONCE)
        self._is_same[some] = (self._whole.rows[self._origins[some]] == rows[some]).all(axis=1)

    def of_pair(
        self, pair: tuple[int, int], chosen: np.ndarray, guess: np.ndarray
    ) -> KnownRows | None:
        """`chosen` are the pair's rows in the fold, and `guess` their β in the whole."""
        origins, is_same = self._origins[chosen], self._is_same[chosen]
        if pair[1] >= len(self._whole.blocks) or is_same.mean() < 1 - _MOST_CHANGED:
            return None
        known, blocks = np.flatnonzero((guess != 0) & is_same), []
        for own in pair:
            support, members, values = self._whole.blocks[own]
            places = np.flatnonzero(self._whole.labels[origins] == own)
            sources = np.searchsorted(support, origins[known])
            blocks.append(
                KnownBlock(values, sources, np.searchsorted(members, origins[places]), places)
            )
        return KnownRows(known, blocks, np.flatnonzero(~is_same))
