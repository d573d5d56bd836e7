"""k-means with bounds: the loop that Hamerly's and Elkan's variants share.

Each row keeps an upper bound on the distance to its own centre, which grows as that centre moves.
The variant's lower bounds then say whether the row may move. Those that may are examined in
batches, so that their distances are computed together.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.kmeans import elkan, hamerly
from mlbench.algorithms.kmeans.assigner import Assigner, Labeller
from mlbench.algorithms.kmeans.closest import BATCH, BatchScratch
from mlbench.algorithms.kmeans.elkan import ElkanBounds
from mlbench.algorithms.kmeans.estimator import KMeans
from mlbench.algorithms.kmeans.geometry import WIDER, Centres, Points
from mlbench.algorithms.kmeans.hamerly import HamerlyBounds
from mlbench.algorithms.kmeans.side_by_side import SideBySideAssigner, can_be_rounded
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rows import distance2, row_cost

_VARIANTS: dict[type, Any] = {HamerlyBounds: hamerly, ElkanBounds: elkan}


class HamerlyKMeans(KMeans):
    """k-means that skips rows which cannot move, by one upper and one lower bound a row."""

    def _assigner(self, points: Points, centres: np.ndarray) -> Labeller:
        if can_be_rounded(points, centres):
            return SideBySideAssigner(points, centres, skips=True)
        return _HamerlyAssigner(points, centres)


class ElkanKMeans(KMeans):
    """k-means that skips distances which cannot matter, by a lower bound a row and centre."""

    def _assigner(self, points: Points, centres: np.ndarray) -> Assigner:
        return _ElkanAssigner(points, centres)


class _BoundingAssigner(Assigner):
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


class _HamerlyAssigner(_BoundingAssigner):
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


class _ElkanAssigner(_BoundingAssigner):
    def __init__(self, points: Points, centres: np.ndarray) -> None:
        super().__init__(points, centres)
        self._travelled = np.zeros(len(self.centres.offsets))
        self._lower = aligned_empty((len(self.labels), len(self._travelled)), points.fast.dtype)

    def _label(self, shifts: np.ndarray) -> np.ndarray:
        half_gaps, dtype = self._half_gaps(shifts), self._lower.dtype
        self._travelled += shifts
        by_centre = (self._travelled.astype(dtype), half_gaps.astype(dtype), half_gaps.min(axis=1))
        bounds = ElkanBounds(self.labels, self._upper, self._lower, shifts, *by_centre)
        return self._sweep(_reassign if self.distances else elkan.measure_every_row, bounds)


@kernel
def _reassign(
    points: Points,
    centres: Centres,
    bounds: HamerlyBounds | ElkanBounds,
    scratch: BatchScratch,
    start: int,
    stop: int,
) -> int:
    distances = 0
    while start < stop:
        start, waiting = _fill_batch(bounds, scratch.batch, start, stop)
        if waiting:
            distances += _examine(points, centres, bounds, scratch, waiting)
    return distances


@kernel
def _fill_batch(
    bounds: HamerlyBounds | ElkanBounds, batch: np.ndarray, start: int, stop: int
) -> tuple[int, int]:
    """Loosen rows' bounds until the batch is full. Return the next row, and the batch's size."""
    waiting = 0
    for i in range(np.uint64(start), np.uint64(stop)):
        own = np.uint32(bounds.labels[i])
        bounds.upper[i] += bounds.shifts[own]
        waiting = _queue(bounds, i, own, batch, waiting)
        if waiting == BATCH:
            return int(np.int64(i)) + 1, waiting
    return stop, waiting


@helper_by_type
def _queue(bounds: Any, i: Any, own: Any, batch: Any, waiting: Any) -> Compiled:
    queue = _VARIANTS[bounds.instance_class].queue
    return lambda bounds, i, own, batch, waiting: queue(bounds, i, own, batch, waiting)


@helper_by_type
def _examine(points: Any, centres: Any, bounds: Any, scratch: Any, waiting: Any) -> Compiled:
    examine = _VARIANTS[bounds.instance_class].examine
    return lambda points, centres, bounds, scratch, waiting: examine(
        points, centres, bounds, scratch, waiting
    )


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
