"""Cluster means, kept up to date from the rows that moved, and the spread about them."""

from typing import Any

import numpy as np

from mlbench.algorithms.kmeans.geometry import WIDER, quick_distance2
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_zeros, padded
from mlbench.kernels.rows import (
    Rows,
    frozen,
    is_dense,
    prefetch_ahead,
    row_add,
    row_cost,
    squared_norms,
)
from mlbench.kernels.vectors import shuffles, simd

NO_CLUSTER = -1
_UNDERFLOW = 1e-150  # more than a shift can lose when its squares are summed


class Means:
    """Float64 sums, each changed in row order by one thread, so threads change no bit."""

    def __init__(self, rows: Rows, weights: np.ndarray, clusters: int) -> None:
        self._rows, self._weights = rows, weights
        self._row_cost, self._labels = row_cost(rows), np.zeros(padded(len(weights)), np.int32)
        self._labels[: len(weights)] = NO_CLUSTER
        self._moves = np.empty((2, len(weights) + simd.LANES), np.int32)
        self._sums = aligned_zeros((clusters, padded(rows.shape[1])), np.float64)
        self._totals = np.zeros((clusters, 2))  # weight, and rows that have any

    def moved(self, labels: np.ndarray) -> np.ndarray:
        """The rows whose labels differ from the last call's. `transfer` them before the next."""
        return self._moves[0, : _find_moves(labels, self._labels, self._moves)]

    def transfer(self, moved: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Move `centres` in place, and return at least how far each went, padded to whole vectors.

        It is zero only for one left alone. An empty cluster keeps its centre.
        """
        clusters, shifts = len(centres), np.zeros(padded(len(centres)))
        moves, state = (moved, self._moves[1], labels), (self._sums, self._totals, centres, shifts)
        cost = 8 * len(moved) * self._row_cost / clusters + 16 * centres.shape[1]
        over_range(_transfer, clusters, self._rows, self._weights, moves, state, cost=cost)
        return shifts


@kernel
def _find_moves(labels: np.ndarray, known: np.ndarray, moves: np.ndarray) -> int:
    """List the rows that moved and where they were, and bring `known` up to date."""
    count = 0
    for at in range(0, len(labels), simd.LANES):
        new, old = simd.load_first(labels, at, len(labels) - at), simd.load(known, at)
        if simd.bits(new != old):
            simd.store(known, at, new)
            shuffles.append(moves[1], count, old, new != old)
            count = shuffles.append(moves[0], count, simd.positions() + at, new != old)
    return count


@kernel
def _transfer(
    rows: Rows, weights: np.ndarray, moves: Any, state: Any, first: int, stop: int
) -> None:
    moved, old, new = moves
    sums, totals, centres, shifts = state
    for place in range(len(moved)):
        i = moved[place]
        prefetch_ahead(rows, moved, place)
        for cluster, sign in ((old[place], -1), (new[i], 1)):
            if first <= cluster < stop and weights[i] > 0:
                _add_row(rows, i, sign * weights[i], sums[cluster])
                totals[cluster, 0] += sign * weights[i]
                totals[cluster, 1] += sign
                shifts[cluster] = _UNDERFLOW
    for cluster in range(first, stop):
        if shifts[cluster] and totals[cluster, 1]:
            shifts[cluster] += _move(centres[cluster], sums[cluster], totals[cluster, 0]) * WIDER
        elif shifts[cluster]:  # clear what rounding left behind
            totals[cluster, 0] = 0
            for column in range(sums.shape[1]):
                sums[cluster, column] = 0


@helper_by_type
def _add_row(rows: Any, i: Any, scale: Any, sums: Any) -> Compiled:
    """`row_add`, for sums that are whole vectors long."""

    def dense(rows: Any, i: int, scale: float, sums: np.ndarray) -> None:
        for at in range(0, len(sums), simd.LANES):
            values = simd.cast(simd.load_first(rows, (i, at), rows.shape[1] - at), sums)
            simd.store(sums, at, simd.fma(values, scale, simd.load(sums, at)))

    return dense if is_dense(rows) else lambda rows, i, scale, sums: row_add(rows, i, scale, sums)


@helper
def _move(centre: np.ndarray, sums: np.ndarray, weight: float) -> float:
    squares = simd.cast(0, centre)
    for at in range(0, len(centre), simd.LANES):
        left = len(centre) - at
        mean = simd.load_first(sums, at, left) / weight
        shift = mean - simd.load_first(centre, at, left)
        simd.store_first(centre, at, mean, left)
        squares += shift * shift
    return np.sqrt(simd.total(squares))


def inertia(rows: Rows, weights: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> float:
    """The weighted sum of squared distances from rows to their centres."""
    norms, distances2 = squared_norms(frozen(centres)), np.empty(len(labels))
    over_range(_own, len(labels), rows, labels, centres, norms, distances2, cost=8 * row_cost(rows))
    return float((weights * distances2).sum())


@kernel
def _own(
    rows: Rows,
    labels: np.ndarray,
    centres: np.ndarray,
    norms: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        out[i] = _distance2(rows, i, centres, labels[i], norms[labels[i]])


@helper_by_type
def _distance2(rows: Any, i: Any, centres: Any, j: Any, norm: Any) -> Compiled:
    def compressed(rows: Any, i: int, centres: np.ndarray, j: int, norm: float) -> float:
        stored = 0.0
        for at in range(rows.indptr[i], rows.indptr[i + 1]):
            value = centres[j, rows.indices[at]]
            stored += (rows.data[at] - value) ** 2
            norm -= value**2
        return stored + max(norm, 0.0)

    if is_dense(rows):
        return lambda rows, i, centres, j, norm: quick_distance2(rows, i, centres[j])
    return compressed
