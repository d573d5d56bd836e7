"""Labels for dense rows, 16 at a time, with each lane keeping its own best and second best.

Rows and centres are centred, scaled into the unit ball, and rounded to float32. A squared distance
D² is then found to within `rounding`·(‖row‖² + D²), and only closer calls are measured in float64.

The lead of a row's centre over the second best is Hamerly's two bounds in one number. A cluster's
*drift* sums how far its centre has moved, and how far the fastest of the others has. A row cannot
move until the drift has grown by its lead.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.geometry import Points
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import Panels, aligned_empty, multiply, padded
from mlbench.kernels.rows import distance2
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

_PANELS = 4
_BATCH = _PANELS * LANES
_UNDERFLOW = 1e-30  # more than float32 loses of a squared distance
_MOST_COLUMNS = 10_000  # with more, most calls would be close
_SURELY_LESS = 1 - 1e-6


class _Rows(NamedTuple):
    """The last three are padded to whole vectors."""

    exact: np.ndarray
    rounded: np.ndarray  # whole vectors wide
    norms: np.ndarray  # squared
    labels: np.ndarray
    limits: np.ndarray  # the drift of its cluster at which a row must be measured again


class _Centres(NamedTuple):
    exact: np.ndarray
    rounded: np.ndarray  # times -2
    norms: np.ndarray
    drifts: np.ndarray  # float32, and so rounded up as it grows


def fits_float32(points: Points, centres: np.ndarray) -> bool:
    """Whether the rows are dense, and their squares are far from the ends of float64's range."""
    is_dense = isinstance(points.exact, np.ndarray) and centres.shape[1] <= _MOST_COLUMNS
    return is_dense and 1e-200 < points.own2.max() < 1e200 and np.abs(centres).max() < 1e100


class SideBySideAssigner:
    """With `skips`, rows that cannot move are not measured."""

    def __init__(self, points: Points, centres: np.ndarray, skips: bool) -> None:
        exact: Any = points.exact
        self._mean, self._skips = points.mean, skips
        count, width = exact.shape
        # Later centres are means of rows, so they stay inside.
        reach2 = max(points.own2.max(), np.square(centres - self._mean).sum(axis=1).max())
        self._scale = float(reach2**-0.5)
        rounded = aligned_empty((count, padded(width)), np.float32)
        over_range(_round, count, exact, self._mean, self._scale, rounded, cost=16 * padded(width))
        norms, limits = np.zeros((2, padded(count)), np.float32)
        norms[:count], limits[count:] = points.own2 / reach2, np.inf
        self._rows = _Rows(exact, rounded, norms, np.zeros(len(norms), np.int32), limits)
        by_centre = np.zeros((2, padded(len(centres))), np.float32)
        self._centres = _Centres(centres, np.empty(centres.shape, np.float32), *by_centre)
        self._measured, self.distances = count, 0

    def assign(self) -> np.ndarray:
        return self.reassign(np.zeros(len(self._centres.drifts)))

    def reassign(self, shifts: np.ndarray) -> np.ndarray:
        rows, (clusters, width) = self._rows, self._centres.exact.shape
        _refresh(self._centres, self._mean, self._scale, shifts)
        panels = len(rows.labels) // LANES
        cost = self._measured / panels * (clusters + 8) * (width + 8) / 2
        counts = over_range(_label_rows, panels, rows, self._centres, self._skips, cost=cost)
        self._measured = sum(counts)
        self.distances += self._measured * clusters
        return rows.labels[: len(rows.exact)]


@kernel
def _round(
    rows: np.ndarray, mean: np.ndarray, scale: float, out: np.ndarray, start: int, stop: int
) -> None:
    for i in range(start, stop):
        for at in range(0, len(mean), LANES):
            left = len(mean) - at
            values = simd.cast(simd.load_first(rows, (i, at), left), mean)
            simd.store(out, (i, at), (values - simd.load_first(mean, at, left)) * scale)


@kernel
def _refresh(centres: _Centres, mean: np.ndarray, scale: float, shifts: np.ndarray) -> None:
    largest = second = 0.0
    for shift in shifts:
        largest, second = max(largest, shift), max(second, min(largest, shift))
    for j in range(len(centres.exact)):
        squares = simd.cast(0, mean)
        for at in range(0, len(mean), LANES):
            left = len(mean) - at
            values = simd.load_first(centres.exact, (j, at), left) - simd.load_first(mean, at, left)
            simd.store_first(centres.rounded, (j, at), values * (-2 * scale), left)
            squares += values * values
        centres.norms[j] = simd.total(squares) * scale**2
        growth = (shifts[j] + (second if shifts[j] == largest else largest)) * scale
        centres.drifts[j] = (centres.drifts[j] + growth) * (1 + 2.0**-23)


@allocating_kernel
def _label_rows(rows: _Rows, centres: _Centres, skips: bool, start: int, stop: int) -> int:
    """Label these panels' rows, and return how many were measured."""
    queue = np.empty((stop - start + 1) * LANES + _BATCH, np.int32)
    panels = np.empty((_PANELS, rows.rounded.shape[1], LANES), np.float32)
    scores = np.empty((len(centres.exact), _BATCH), np.float32)
    count = _queue_rows(rows, centres.drifts, queue, start, stop)
    everyone = np.arange(len(scores))
    for first in range(0, count, _BATCH):
        _lay_side_by_side(rows.rounded, queue[first : count + _BATCH], panels)
        multiply(centres.rounded, everyone, Panels(panels, _PANELS), scores)
        _pick(rows, centres, scores, queue[first:count], skips)
    return count


@kernel
def _queue_rows(rows: _Rows, drifts: np.ndarray, queue: np.ndarray, start: int, stop: int) -> int:
    count = 0
    for first in range(start * LANES, stop * LANES, LANES):
        drift = shuffles.look_up(drifts, simd.load(rows.labels, first))
        is_due = simd.load(rows.limits, first) <= drift
        count = shuffles.append(queue, count, simd.positions() + first, is_due)
    for at in range(count, count + _BATCH, LANES):
        simd.store(queue, at, simd.cast(0, queue))
    return count


@kernel
def _lay_side_by_side(rounded: np.ndarray, queue: np.ndarray, panels: np.ndarray) -> None:
    for p in range(_PANELS):
        for column in range(0, rounded.shape[1], LANES):
            for i in queue[_BATCH + p * LANES : _BATCH + (p + 1) * LANES]:
                simd.prefetch(rounded, (i, column))
            shuffles.transpose_tile(rounded, queue[p * LANES :], column, panels[p], column)


@kernel
def _pick(
    rows: _Rows, centres: _Centres, scores: np.ndarray, queue: np.ndarray, skips: bool
) -> None:
    rounding = 6 * (centres.exact.shape[1] + 8) * 2.0**-24
    for at in range(0, min(_BATCH, len(queue)), LANES):
        best = second = simd.cast(np.inf, scores)
        label, some = simd.cast(0, queue), queue[at : at + LANES]
        for j in range(np.uint64(len(scores))):
            score = simd.load(scores, (j, at)) + centres.norms[j]
            label = simd.select(score < best, j, label)
            second = simd.minimum(simd.maximum(score, best), second)
            best = simd.minimum(score, best)
        own = shuffles.gather(rows.norms, some)
        upper2 = simd.fma(best + own * (1 + rounding), 1 + 2 * rounding, _UNDERFLOW)
        offset = simd.fma(own, 1 - rounding, -_UNDERFLOW)
        lower2 = simd.maximum((second + offset) * (1 - 2 * rounding), 0)
        lead = simd.sqrt(lower2) - simd.sqrt(upper2)
        limits = (lead + shuffles.look_up(centres.drifts, label)) * (_SURELY_LESS * skips)
        limits = simd.select(lead > 0, limits, 0) if skips else simd.cast(0, scores)
        shuffles.scatter(rows.labels, some, label)
        shuffles.scatter(rows.limits, some, limits)
        close = ~simd.bits(lead > 0) & ((1 << len(some)) - 1)
        while close:
            lane = simd.lowest_bit(close)
            highest = simd.lane(upper2, lane) / (1 - 2 * rounding) - simd.lane(offset, lane)
            _settle(rows, some[lane], centres, scores[:, at + lane], highest)
            close &= close - 1


@helper
def _settle(rows: _Rows, i: int, centres: _Centres, scores: np.ndarray, highest: float) -> None:
    least = np.inf
    for j in range(len(scores)):
        if scores[j] + centres.norms[j] <= highest:
            found = distance2(rows.exact, i, centres.exact, j)
            if found < least:
                rows.labels[i], least = j, found
