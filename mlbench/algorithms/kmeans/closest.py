"""Which centre is closest to a row: the one rule that all variants share.

The right label has the least float64 distance, and the lowest number among equals. Products give
each distance an interval; only centres whose intervals overlap the best one's are measured.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.geometry import Centres, Points
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.rows import distance2, is_dense, row_add, row_dot
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

BATCH = 48  # rows that are multiplied together


class BatchScratch(NamedTuple):
    """One thread's working space."""

    batch: np.ndarray
    dots: np.ndarray  # (BATCH, padded centres)
    lows: np.ndarray  # the current row's least possible squared distance to each centre
    row: np.ndarray  # (1, columns), zero between uses


def new_scratch(centres: Centres) -> BatchScratch:
    count = len(centres.offsets)
    return BatchScratch(
        np.empty(BATCH, np.int64),
        np.empty((BATCH, count), centres.fast.dtype),
        np.empty(count),
        np.zeros((1, centres.exact.shape[1])),
    )


@helper
def bracket(points: Points, i: int, centres: Centres, j: int) -> tuple[float, float]:
    """The least and the most that the squared distance from row i to centre j can be."""
    own2 = points.own2[i]
    estimate = own2 + centres.offsets[j] - 2.0 * row_dot(points.fast, i, centres.fast[j])
    error = points.doubt[i] * centres.lengths[j] + centres.slops[j] + points.slop * own2
    return estimate - error, estimate + error


@helper
def closest_of_all(
    points: Points, i: int, centres: Centres, scratch: BatchScratch, place: int
) -> tuple[int, float]:
    """`closest`, given the row's products with all centres in `scratch.dots[place]`."""
    own2 = points.own2[i]
    highs = simd.cast(np.inf, np.float64)
    for j in range(0, len(scratch.lows), LANES):
        dots = simd.cast(simd.load(scratch.dots, (place, j)), highs)
        estimates = simd.load(centres.offsets, j) + own2 - dots * 2
        errors = simd.load(centres.slops, j) + points.slop * own2
        errors = simd.fma(simd.load(centres.lengths, j), points.doubt[i], errors)
        simd.store(scratch.lows, j, estimates - errors)
        highs = simd.minimum(estimates + errors, highs)
    return closest(points, i, centres, scratch, simd.smallest(highs))


@helper
def closest(
    points: Points, i: int, centres: Centres, scratch: BatchScratch, least_high: float
) -> tuple[int, float]:
    """Row i's label, and the most that its squared distance can be, given `scratch.lows`."""
    label = contenders = 0
    for j in range(0, len(scratch.lows), LANES):
        within = simd.bits(simd.load(scratch.lows, j) <= least_high)
        label = j + simd.lowest_bit(within) if within else label
        contenders += (within != 0) + (within & (within - 1) != 0)
    if contenders == 1:
        return label, least_high
    return _settle(points, i, centres, scratch, least_high)


@kernel
def _settle(
    points: Points, i: int, centres: Centres, scratch: BatchScratch, least_high: float
) -> tuple[int, float]:
    label, least = 0, np.inf
    for j in range(len(centres.exact)):
        if not scratch.lows[j] > least_high:
            found = _exact_distance2(points, i, centres, j, scratch.row)
            scratch.lows[j] = found * (1 - points.slop)
            if found < least:
                label, least = j, found
    return label, least * (1 + points.slop)


@helper_by_type
def _exact_distance2(points: Any, i: Any, centres: Any, j: Any, zeros: Any) -> Compiled:
    def dense(points: Points, i: int, centres: Centres, j: int, zeros: np.ndarray) -> float:
        return distance2(points.exact, i, centres.exact, j)

    def compressed(points: Any, i: int, centres: Centres, j: int, zeros: np.ndarray) -> float:
        rows, overlaps = points.exact, False
        for at in range(rows.indptr[i], rows.indptr[i + 1]):
            overlaps |= centres.exact[j, rows.indices[at]] != 0
        if not overlaps:  # most short texts share no word with any starting centre, and so tie
            return points.own2[i] + centres.offsets[j]
        row_add(rows, i, 1.0, zeros[0])
        found = distance2(zeros, 0, centres.exact, j)
        row_add(rows, i, -1.0, zeros[0])
        return found

    return dense if is_dense(points[0]) else compressed
