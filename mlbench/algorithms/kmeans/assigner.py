"""Give each row its closest centre by measuring all of them. Subclasses find quicker ways."""

from typing import Any, Protocol

import numpy as np

from mlbench.algorithms.kmeans.closest import BATCH, BatchScratch, closest_of_all, new_scratch
from mlbench.algorithms.kmeans.geometry import (
    Centres,
    Points,
    prepare_centres,
    refresh_centres,
)
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import multiply
from mlbench.kernels.rows import row_cost


class Labeller(Protocol):
    """Refers to the centres, which the caller moves in place."""

    @property
    def distances(self) -> int:
        """How many it has computed."""

    def assign(self) -> np.ndarray:
        """The first labels."""

    def reassign(self, shifts: np.ndarray) -> np.ndarray:
        """The labels after each centre has moved by at most its shift."""


class Assigner:
    def __init__(self, points: Points, centres: np.ndarray) -> None:
        self.points, self.centres = points, prepare_centres(points, centres)
        self.labels = np.zeros(len(points.own2), np.int32)
        self.distances = 0
        self._last_distances = len(self.labels) * len(centres)

    def assign(self) -> np.ndarray:
        return self._label(np.zeros(len(self.centres.offsets)))

    def reassign(self, shifts: np.ndarray) -> np.ndarray:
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
