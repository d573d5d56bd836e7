"""Give each row its closest centre: by measuring all of them, or as a base for keeping bounds."""

from typing import Any

import numpy as np

from mlbench.algorithms.kmeans.closest import BATCH, BatchScratch, closest_of_all, new_scratch
from mlbench.algorithms.kmeans.geometry import (
    WIDER,
    Centres,
    Points,
    prepare_centres,
    refresh_centres,
)
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import multiply, padded
from mlbench.kernels.rows import distance2, row_cost


class Assigner:
    """Refers to `centres`, which the caller moves in place."""

    def __init__(self, points: Points, centres: np.ndarray) -> None:
        self.points, self.centres = points, prepare_centres(points, centres)
        self.labels = np.zeros(len(points.own2), np.int32)
        self.distances = 0
        self._last_distances = len(self.labels) * len(centres)

    def assign(self) -> np.ndarray:
        """The first labels."""
        return self._label(np.zeros(len(self.centres.offsets)))

    def reassign(self, shifts: np.ndarray) -> np.ndarray:
        """The labels after each centre has moved by at most its shift."""
        refresh_centres(self.points, self.centres, shifts[: len(self.centres.exact)] != 0)
        return self._label(shifts)

    def _label(self, shifts: np.ndarray) -> np.ndarray:
        return self._sweep(_assign_all, self.labels)

    def _sweep(self, step: Any, state: Any) -> np.ndarray:
        """Run a kernel over all rows. It returns how many distances it computed."""
        count, centres = len(self.labels), self.centres
        per_row = self._last_distances / count
        cost = (16 * per_row + 1) * row_cost(self.points.fast) + 16 * len(centres.offsets)

        def sweep_block(start: int, stop: int) -> int:
            return step(self.points, centres, state, new_scratch(centres), start, stop)

        self._last_distances = sum(over_range(sweep_block, count, cost=cost))
        self.distances += self._last_distances
        return self.labels


class BoundingAssigner(Assigner):
    """Keeps an upper bound for each row, and at most half the distance between any two centres.

    A centre is infinitely far from itself and from the padding.
    """

    def __init__(self, points: Points, centres: np.ndarray) -> None:
        super().__init__(points, centres)
        count = len(centres)
        self._upper = np.full(len(self.labels), np.inf)
        self._gaps = np.full((count, padded(count)), np.inf)
        self._gaps[:, :count] = np.diag(np.full(count, np.inf))
        # Between the dense centres of wide, sparse rows, gaps cost more than they could save.
        self._gaps_pay = 4 * centres.size < len(self.labels) * row_cost(points.exact)

    def _half_gaps(self, shifts: np.ndarray) -> np.ndarray:
        if self._gaps_pay:
            exact, changed = self.centres.exact, (shifts != 0) | (self.distances == 0)
            over_range(_measure_gaps, len(exact), exact, changed, self._gaps, cost=2 * exact.size)
        return self._gaps


@kernel
def _assign_all(
    points: Points,
    centres: Centres,
    labels: np.ndarray,
    scratch: BatchScratch,
    start: int,
    stop: int,
) -> int:
    for first in range(start, stop, BATCH):
        batch = scratch.batch[: min(BATCH, stop - first)]
        for place in range(len(batch)):
            batch[place] = first + place
        multiply(points.fast, batch, centres.packed, scratch.dots)
        for place, i in enumerate(batch):
            labels[i] = closest_of_all(points, i, centres, scratch, place)[0]
    return (stop - start) * len(centres.exact)


@kernel
def _measure_gaps(
    centres: np.ndarray, changed: np.ndarray, half_gaps: np.ndarray, start: int, stop: int
) -> None:
    for a in range(start, stop):
        for b in range(len(centres)):
            # Each pair once, shared evenly between the low and the high numbers.
            if a != b and (a < b) == ((a + b) % 2 == 0) and (changed[a] or changed[b]):
                gap = np.sqrt(distance2(centres, a, centres, b))
                half_gaps[a, b] = half_gaps[b, a] = gap / (2 * WIDER)
