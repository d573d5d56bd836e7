"""Elkan's k-means: Lloyd's answer from a lower bound for every row and centre.

A row is looked at only if some centre is ruled out neither by that bound nor by its gap from the
row's own. A few such rivals are measured singly; with one in 16, all centres are, in a tile. A
bound is stored plus the distance its centre had travelled by then, so it needs no rewriting when
the centre moves on.

Elkan, "Using the triangle inequality to accelerate k-means", ICML 2003.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.closest import BATCH, BatchScratch, bracket, closest, closest_of_all
from mlbench.algorithms.kmeans.geometry import WIDER, Centres, Points
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.products import multiply
from mlbench.kernels.rows import prefetch_ahead
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

# Lower bounds are kept in the rows' precision. This covers float32's rounding of a comparison.
_MARGIN = 1 + 1e-6


class ElkanBounds(NamedTuple):
    labels: np.ndarray
    upper: np.ndarray
    lower: np.ndarray  # (rows, padded centres)
    # By centre:
    shifts: np.ndarray
    travelled: np.ndarray
    half_gaps: np.ndarray
    safe: np.ndarray  # half the way to the nearest other


@kernel
def measure_every_row(
    points: Points,
    centres: Centres,
    bounds: ElkanBounds,
    scratch: BatchScratch,
    start: int,
    stop: int,
) -> int:
    for first in range(start, stop, BATCH):
        count = min(BATCH, stop - first)
        for place in range(count):
            scratch.batch[place] = first + place
        _measure_all(points, centres, bounds, scratch, count)
    return (stop - start) * len(centres.exact)


@helper
def queue(bounds: ElkanBounds, i: int, own: int, batch: np.ndarray, waiting: int) -> int:
    """Add row i to the batch if its `own` centre has a rival. Return how many rows then wait."""
    if not bounds.upper[i] < bounds.safe[own]:
        rivals = 0
        for j in range(0, len(bounds.shifts), LANES):
            rivals |= _rivals(bounds, i, j)
        batch[waiting] = i
        waiting += rivals != 0
    return waiting


@helper
def _rivals(bounds: ElkanBounds, i: int, first: int) -> int:
    """As bits, which of 16 centres might be as close to row i as its own."""
    upper = simd.cast(bounds.upper[i] * _MARGIN, bounds.lower)
    reach = simd.fma(simd.load(bounds.travelled, first), _MARGIN, upper)
    within_gap = simd.load(bounds.half_gaps, (bounds.labels[i], first)) <= upper
    return simd.bits(within_gap & (simd.load(bounds.lower, (i, first)) <= reach))


@kernel
def examine(
    points: Points, centres: Centres, bounds: ElkanBounds, scratch: BatchScratch, waiting: int
) -> int:
    """Label the first `waiting` rows of the batch, and return how many distances that took."""
    batch, width = scratch.batch, len(bounds.shifts)
    if width == LANES:  # one tile refreshes every bound for little more than the row's fetch
        _measure_all(points, centres, bounds, scratch, waiting)
        return waiting * len(centres.exact)
    distances, crowded = waiting, 0
    for place in range(waiting):
        i = batch[place]
        prefetch_ahead(points.fast, batch[:waiting], place)
        low, high = bracket(points, i, centres, bounds.labels[i])
        bounds.upper[i] = np.sqrt(high) * WIDER
        rivals = 0
        for j in range(0, width, LANES):
            rivals += simd.count_bits(_rivals(bounds, i, j))
        # Fetching the row costs more than a tile of distances, and fresh bounds save fetches.
        if rivals * LANES >= width or not np.isfinite(high):
            batch[crowded] = i
            crowded += 1
        elif rivals:
            _measure_rivals(points, i, centres, bounds, scratch, low, high)
            distances += rivals
    _measure_all(points, centres, bounds, scratch, crowded)
    return distances + crowded * len(centres.exact)


@helper
def _measure_rivals(
    points: Points,
    i: int,
    centres: Centres,
    bounds: ElkanBounds,
    scratch: BatchScratch,
    own_low: float,
    least_high: float,
) -> None:
    own = bounds.labels[i]
    for first in range(0, len(scratch.lows), LANES):
        simd.store(scratch.lows, first, simd.cast(np.inf, scratch.lows))
        rivals = _rivals(bounds, i, first)
        while rivals:
            j = first + simd.lowest_bit(rivals)
            low, high = bracket(points, i, centres, j)
            scratch.lows[j], least_high = low, min(least_high, high)
            bounds.lower[i, j] = np.sqrt(max(0.0, low)) + bounds.travelled[j]
            rivals &= rivals - 1
    scratch.lows[own] = own_low
    bounds.lower[i, own] = np.sqrt(max(0.0, own_low)) + bounds.travelled[own]
    bounds.labels[i], high = closest(points, i, centres, scratch, least_high)
    bounds.upper[i] = np.sqrt(high) * WIDER


@kernel
def _measure_all(
    points: Points, centres: Centres, bounds: ElkanBounds, scratch: BatchScratch, count: int
) -> None:
    multiply(points.fast, scratch.batch[:count], centres.packed, scratch.dots)
    for place, i in enumerate(scratch.batch[:count]):
        bounds.labels[i], high = closest_of_all(points, i, centres, scratch, place)
        bounds.upper[i] = np.sqrt(high) * WIDER
        for j in range(0, len(scratch.lows), LANES):
            lows = simd.cast(simd.maximum(simd.load(scratch.lows, j), 0), bounds.lower)
            simd.store(bounds.lower, (i, j), simd.sqrt(lows) + simd.load(bounds.travelled, j))
