"""Hamerly's k-means: Lloyd's answer from two bounds a row.

A row whose own centre is certainly nearer than the nearest other one could be is not looked at.
The bounds loosen by how far the centres move, and are made tight again when they stop deciding.

Hamerly, "Making k-means even faster", SDM 2010.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.assigner import BoundingAssigner
from mlbench.algorithms.kmeans.closest import BATCH, BatchScratch, bracket, closest_of_all
from mlbench.algorithms.kmeans.estimator import KMeans
from mlbench.algorithms.kmeans.geometry import WIDER, Centres, Points
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.products import multiply
from mlbench.kernels.rows import prefetch_ahead
from mlbench.kernels.vectors import simd


class HamerlyBounds(NamedTuple):
    labels: np.ndarray
    upper: np.ndarray
    lower: np.ndarray
    # By centre:
    shifts: np.ndarray
    other_shifts: np.ndarray  # the largest among the others
    safe: np.ndarray  # half the way to the nearest other


class _HamerlyAssigner(BoundingAssigner):
    def __init__(self, points: Points, centres: np.ndarray) -> None:
        super().__init__(points, centres)
        self._lower = np.zeros(len(self.labels))

    def _label(self, shifts: np.ndarray) -> np.ndarray:
        second, largest = np.sort(shifts)[-2:]
        others = np.full(len(shifts), largest)
        others[shifts.argmax()] = second
        safe = self._half_gaps(shifts).min(axis=1)
        bounds = HamerlyBounds(self.labels, self._upper, self._lower, shifts, others, safe)
        return self._sweep(_reassign, bounds)


class HamerlyKMeans(KMeans):
    """k-means that skips rows which cannot move, by one upper and one lower bound a row."""

    def _assigner(self, points: Points, centres: np.ndarray) -> BoundingAssigner:
        return _HamerlyAssigner(points, centres)


@kernel
def _reassign(
    points: Points,
    centres: Centres,
    bounds: HamerlyBounds,
    scratch: BatchScratch,
    start: int,
    stop: int,
) -> int:
    distances = waiting = 0
    for i in range(start, stop):
        own = bounds.labels[i]
        bounds.upper[i] += bounds.shifts[own]
        bounds.lower[i] -= bounds.other_shifts[own]
        scratch.batch[waiting] = i
        waiting += not _stays(bounds, i)
        if waiting == BATCH or (waiting and i == stop - 1):
            distances += examine(points, centres, bounds, scratch, waiting)
            waiting = 0
    return distances


@helper
def _stays(bounds: HamerlyBounds, i: int) -> bool:
    return bounds.upper[i] < max(bounds.lower[i], bounds.safe[bounds.labels[i]])


@kernel
def examine(
    points: Points, centres: Centres, bounds: HamerlyBounds, scratch: BatchScratch, waiting: int
) -> int:
    batch, unsure = scratch.batch, 0
    for place in range(waiting):
        i = batch[place]
        prefetch_ahead(points.fast, batch[:waiting], place)
        bounds.upper[i] = np.sqrt(bracket(points, i, centres, bounds.labels[i])[1]) * WIDER
        batch[unsure] = i
        unsure += not _stays(bounds, i)
    multiply(points.fast, batch[:unsure], centres.packed, scratch.dots)
    for place, i in enumerate(batch[:unsure]):
        label, high = closest_of_all(points, i, centres, scratch, place)
        others = simd.cast(np.inf, scratch.lows)
        for j in range(0, len(scratch.lows), simd.LANES):
            is_own = simd.positions() == label - j
            others = simd.minimum(others, simd.select(is_own, np.inf, simd.load(scratch.lows, j)))
        bounds.labels[i], bounds.upper[i] = label, np.sqrt(high) * WIDER
        bounds.lower[i] = np.sqrt(max(0.0, simd.smallest(others))) / WIDER
    return waiting + unsure * len(centres.exact)
