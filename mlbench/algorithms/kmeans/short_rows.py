"""Every distance for short rows, 16 rows at a time.

They cost less to multiply than their nearest centre does to pick out of a vector. So they are
copied side by side, and each lane keeps its own best.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.assigner import Assigner
from mlbench.algorithms.kmeans.closest import BatchScratch, closest_of_all
from mlbench.algorithms.kmeans.geometry import Centres, Points
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.products import Panels, multiply, pack
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_PANELS_TOGETHER = 8


class _ShortRowState(NamedTuple):
    labels: np.ndarray
    panels: np.ndarray
    eps: float


class ShortRowAssigner(Assigner):
    def __init__(self, points: Points, centres: np.ndarray) -> None:
        super().__init__(points, centres)
        packed: Any = pack(points.fast)
        self._state = _ShortRowState(
            self.labels, packed.values, float(np.finfo(points.fast.dtype).eps)
        )

    def _label(self, shifts: np.ndarray) -> np.ndarray:
        return self._sweep(_assign, self._state)


@allocating_kernel
def _assign(
    points: Points,
    centres: Centres,
    state: _ShortRowState,
    scratch: BatchScratch,
    start: int,
    stop: int,
) -> int:
    """Labels the rows of each panel that begins in the range."""
    everyone = np.arange(len(centres.exact))
    dots = np.empty((len(everyone), _PANELS_TOGETHER * LANES), state.panels.dtype)
    longest = rounding = 0.0
    for j in everyone:
        longest = max(longest, centres.lengths[j])
        rounding = max(rounding, centres.slops[j] + 2 * state.eps * abs(centres.offsets[j]))
    end = -(-stop // LANES)
    for p in range(-(-start // LANES), end, _PANELS_TOGETHER):
        panels = state.panels[p : min(p + _PANELS_TOGETHER, end)]
        multiply(centres.fast, everyone, Panels(panels, _PANELS_TOGETHER), dots)
        labels = state.labels[p * LANES : (p + len(panels)) * LANES]
        _pick(points, centres, dots, p * LANES, (longest, rounding), scratch, labels)
    return (stop - start) * len(everyone)


@kernel
def _pick(
    points: Points,
    centres: Centres,
    dots: np.ndarray,
    first: int,
    worst: tuple[float, float],
    scratch: BatchScratch,
    labels: np.ndarray,
) -> None:
    for at in range(0, len(labels), LANES):
        best = second = simd.cast(np.inf, dots)
        label, left = simd.cast(0, labels), min(LANES, len(labels) - at)
        for j in range(len(dots)):
            scores = simd.fma(simd.load(dots, (j, at)), -2, centres.offsets[j])
            label = simd.select(scores < best, j, label)
            second, best = (
                simd.minimum(simd.maximum(scores, best), second),
                simd.minimum(scores, best),
            )
        simd.store_first(labels, at, label, left)
        errors = simd.fma(simd.load_first(points.doubt, first + at, left), worst[0], worst[1])
        errors = simd.fma(simd.load_first(points.own2, first + at, left), points.slop, errors)
        lead = simd.cast(second, errors) - simd.cast(best, errors)
        close = ~simd.bits(lead > errors * 2) & ((1 << left) - 1)
        while close:
            place = at + simd.lowest_bit(close)
            for j in range(scratch.dots.shape[1]):
                scratch.dots[0, j] = dots[j, place] if j < len(dots) else 0
            labels[place] = closest_of_all(points, first + place, centres, scratch, 0)[0]
            close &= close - 1
