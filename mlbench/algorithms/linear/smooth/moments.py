"""The weighted moments of each column, in one pass over the rows."""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.linear.smooth.loss import block_rows
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_zeros, padded
from mlbench.kernels.rows import Rows, frozen, is_dense, row_cost
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_ROWS_AT_ONCE = 16


class Moments(NamedTuple):
    mean: np.ndarray
    variances: np.ndarray
    class_sums: np.ndarray  # (classes, columns): each class's part of the mean

    @property
    def magnitudes(self) -> np.ndarray:
        """Each column's root mean square."""
        return np.sqrt(self.variances + self.mean**2)


def column_moments(
    rows: Rows, weights: np.ndarray, labels: np.ndarray | None = None, classes: int = 1
) -> Moments:
    groups = frozen(np.zeros(len(weights), np.int32)) if labels is None else labels

    def block_sums(start: int, stop: int) -> np.ndarray:
        sums = aligned_zeros((classes + 1, padded(rows.shape[1])), np.float64)
        _add_moments(rows, weights, groups, sums, start, stop)
        return sums

    blocks = over_range(block_sums, len(weights), cost=4 * row_cost(rows), block=block_rows(rows))
    sums = sum(blocks[1:], blocks[0])[:, : rows.shape[1]] / max(weights.sum(), 1e-300)
    mean = sums[:-1].sum(axis=0)
    return Moments(mean, np.maximum(sums[-1] - mean**2, 0), sums[:-1])


@kernel
def _add_moments(
    rows: Rows, weights: np.ndarray, labels: np.ndarray, sums: np.ndarray, start: int, stop: int
) -> None:
    for first in range(start, stop, _ROWS_AT_ONCE):
        _add_run(rows, weights, labels, sums, first, min(first + _ROWS_AT_ONCE, stop))


@helper_by_type
def _add_run(rows: Any, weights: Any, labels: Any, sums: Any, start: Any, stop: Any) -> Compiled:
    def dense(rows: Any, weights: Any, labels: Any, sums: Any, start: int, stop: int) -> None:
        for at in range(0, rows.shape[1], LANES):
            squares = simd.load(sums, (len(sums) - 1, at))
            for i in range(np.uint64(start), np.uint64(stop)):
                values = simd.cast(simd.load_first(rows, (i, at), rows.shape[1] - at), sums)
                weighted, place = values * weights[i], (labels[i], at)
                simd.store(sums, place, simd.load(sums, place) + weighted)
                squares = simd.fma(weighted, values, squares)
            simd.store(sums, (len(sums) - 1, at), squares)

    def compressed(rows: Any, weights: Any, labels: Any, sums: Any, start: int, stop: int) -> None:
        for i in range(start, stop):
            weight, first, second = weights[i], sums[labels[i]], sums[-1]
            for at in range(np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + 1])):
                column, value = rows.indices[at], rows.data[at]
                first[column] += weight * value
                second[column] += weight * value * value

    return dense if is_dense(rows) else compressed
