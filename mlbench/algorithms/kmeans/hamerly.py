"""Hamerly's k-means: Lloyd's answer from two bounds a row.

A row whose own centre is certainly nearer than the nearest other one could be is not looked at.
The bounds loosen by how far the centres move, and are made tight again when they stop deciding.

Hamerly, "Making k-means even faster", SDM 2010.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.closest import BatchScratch, bracket, closest_of_all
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


@helper
def queue(bounds: HamerlyBounds, i: int, own: int, batch: np.ndarray, waiting: int) -> int:
    """Add row i to the batch if it may leave its `own` centre. Return how many rows then wait."""
    bounds.lower[i] -= bounds.other_shifts[own]
    batch[waiting] = i
    return waiting + (not _stays(bounds, i))


@helper
def _stays(bounds: HamerlyBounds, i: int) -> bool:
    return bounds.upper[i] < max(bounds.lower[i], bounds.safe[bounds.labels[i]])


@kernel
def examine(
    points: Points, centres: Centres, bounds: HamerlyBounds, scratch: BatchScratch, waiting: int
) -> int:
    """Label the first `waiting` rows of the batch, and return how many distances that took."""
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
