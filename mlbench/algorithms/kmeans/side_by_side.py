"""Labels for dense rows, 16 at a time, with each lane keeping its own best and second best.

Rows and centres are centred, scaled into a ball, and rounded: to pairs of int16 if that is fine
enough and saves work, and otherwise to float32. A distance is then known to within a bound, and
only closer calls are measured in float64.

The lead of a row's centre over the second best is Hamerly's two bounds in one number. A cluster's
*drift* sums how far its centre has moved, and how far the fastest of the others has. A row cannot
move until the drift has grown by its lead.
"""

import weakref
from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.geometry import Points
from mlbench.kernels.codes import quantiser_within
from mlbench.kernels.jit import Compiled, allocating_kernel, helper, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import Panels, aligned_empty, multiply, pack, padded
from mlbench.kernels.rounds import NO_TASK, Rounds, next_task
from mlbench.kernels.rows import distance2
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

_PANELS = 4
_BATCH = _PANELS * LANES
_MOST_TASKS, _TASK_ROWS, _MOST_TASK_ROWS = 16, 1024, 1 << 14
_UNDERFLOW = 1e-30  # more than float32 loses of a squared distance
_MOST_COLUMNS = 10_000  # with more, most calls would be close
_SURELY_LESS = 1 - 1e-6
_FEWEST_CODED_COLUMNS = 17
_COARSEST_CODES = 0.01  # their rounding, as a share of a usual row's distance from the mean


class _Rows(NamedTuple):
    """The last three are padded to whole vectors."""

    exact: np.ndarray
    rounded: np.ndarray  # whole vectors wide
    panels: np.ndarray  # the same side by side, in place of that if every row is always measured
    norms: np.ndarray  # squared, as float32
    labels: np.ndarray
    limits: np.ndarray  # the drift of its cluster at which a row must be measured again


class _Centres(NamedTuple):
    exact: np.ndarray
    rounded: np.ndarray  # negated
    half_norms: np.ndarray  # squared, in the type of `rounded`
    drifts: np.ndarray  # float32, and so rounded up as it grows


class _Rule(NamedTuple):
    """A distance D is found to within `slack`, once D² is to within `rounding`·(‖row‖² + D²)."""

    rounding: float
    slack: float
    skips: bool


def can_be_rounded(points: Points, centres: np.ndarray) -> bool:
    """Whether the rows are dense, and their squares are far from the ends of float64's range."""
    is_dense = isinstance(points.exact, np.ndarray) and centres.shape[1] <= _MOST_COLUMNS
    return is_dense and 1e-200 < points.own2.max() < 1e200 and np.abs(centres).max() < 1e100


class SideBySideAssigner:
    """With `skips`, rows that cannot move are not measured."""

    def __init__(self, points: Points, centres: np.ndarray, skips: bool) -> None:
        exact: Any = points.exact
        self._type: Any
        (count, width), self._mean = exact.shape, points.mean
        # Later centres are means of rows, so they stay inside.
        reach = max(points.own2.max(), np.square(centres - self._mean).sum(axis=1).max()) ** 0.5
        quantiser = quantiser_within(self._mean, 1.001 * float(reach))
        usual = np.sqrt(points.own2[:: -(-count // 64)]).mean()
        is_fine = quantiser.slack / quantiser.scale <= _COARSEST_CODES * usual
        if width >= _FEWEST_CODED_COLUMNS and is_fine:
            self._scale, self._type, lanes = quantiser.scale, np.int16, -(-width // 2)
            rule = _Rule(48 * 2.0**-24, quantiser.slack + 2, skips)  # halving a norm rounds it
        else:
            self._scale, self._type, lanes = float(1 / reach), np.float32, width
            rule = _Rule(6 * (width + 8) * 2.0**-24, 0.0, skips)
        lane_type = np.int32 if self._type is np.int16 else np.float32
        rounded = aligned_empty((count, padded(lanes)), lane_type)
        norms, limits = np.zeros((2, padded(count)), np.float32)
        frame, limits[count:] = (self._mean, self._scale), np.inf
        over_range(
            _round_rows, count, exact, frame, rounded.view(self._type), norms, cost=16 * width
        )
        packed: Any = pack(rounded[:0] if skips else rounded)
        rounded = rounded if skips else rounded[:0].copy()
        rows = _Rows(exact, rounded, packed.values, norms, np.zeros(len(norms), np.int32), limits)
        self._centres = _Centres(
            centres,
            np.zeros((len(centres), lanes), lane_type),
            np.zeros(len(centres), lane_type),
            np.zeros(padded(len(centres)), np.float32),
        )
        tasks = max(min(_MOST_TASKS, count // _TASK_ROWS), count // _MOST_TASK_ROWS, 2)
        self._counts, self._labels = np.zeros(tasks, np.int64), rows.labels[:count]
        self._rounds = Rounds(_label_rows, tasks, rows, self._centres, rule, self._counts)
        self._cost = count * (len(centres) + 8) * (lanes + 8) / 4
        weakref.finalize(self, self._rounds.stop)

    @property
    def distances(self) -> int:
        return int(self._counts.sum()) * len(self._centres.exact)

    def assign(self) -> np.ndarray:
        return self.reassign(np.zeros(len(self._centres.drifts)))

    def reassign(self, shifts: np.ndarray) -> np.ndarray:
        centres = self._centres
        _refresh(centres, (self._mean, self._scale), centres.rounded.view(self._type), shifts)
        self._rounds.run(self._cost)
        return self._labels


@helper_by_type
def _rounded(values: Any, out: Any) -> Compiled:
    if out.dtype.bitwidth == 16:
        return lambda values, out: simd.nearest_whole(values)
    return lambda values, out: values


@helper
def _round(rows: np.ndarray, i: int, mean: np.ndarray, scale: float, out: np.ndarray) -> float:
    """Fill row i of `out`, and return its squared length."""
    squares = simd.cast(0, mean)
    for at in range(0, out.shape[1], LANES):
        values = simd.cast(simd.load_first(rows, (i, at), len(mean) - at), mean)
        values = _rounded((values - simd.load_first(mean, at, len(mean) - at)) * scale, out)
        simd.store_first(out, (i, at), values, out.shape[1] - at)
        squares = simd.fma(values, values, squares)
    return simd.total(squares)


@kernel
def _round_rows(
    rows: np.ndarray, frame: Any, out: np.ndarray, norms: np.ndarray, start: int, stop: int
) -> None:
    for i in range(start, stop):
        norms[i] = _round(rows, i, frame[0], frame[1], out)


@kernel
def _refresh(centres: _Centres, frame: Any, out: np.ndarray, shifts: np.ndarray) -> None:
    (mean, scale), largest, second = frame, 0.0, 0.0
    for shift in shifts:
        largest, second = max(largest, shift), max(second, min(largest, shift))
    for j in range(len(centres.exact)):
        if shifts[j] or not largest:
            centres.half_norms[j] = _round(centres.exact, j, mean, -scale, out) / 2
        growth = (shifts[j] + (second if shifts[j] == largest else largest)) * scale
        centres.drifts[j] = (centres.drifts[j] + growth) * (1 + 2.0**-23)


@allocating_kernel
def _label_rows(
    board: np.ndarray, thread: int, rows: _Rows, centres: _Centres, rule: _Rule, counts: np.ndarray
) -> None:
    """A task is a run of rows. `counts` sums how many of each were measured."""
    vectors, tasks = len(rows.labels) // LANES, len(counts)
    queue = np.empty((vectors // tasks + 2) * LANES + _BATCH, np.int32)
    shape = (_PANELS, rows.rounded.shape[1], LANES)
    panels = _aligned(_PANELS * shape[1] * LANES, rows.rounded).reshape(shape)
    scores = _aligned(len(centres.exact) * _BATCH, rows.rounded).reshape((-1, _BATCH))
    everyone, task = np.arange(len(scores)), next_task(board, thread, NO_TASK)
    while task != NO_TASK:
        start, stop = vectors * task // tasks, vectors * (task + 1) // tasks
        count = _queue_rows(rows, centres.drifts, queue, start, stop)
        for first in range(0, count, _BATCH):
            used = min(_PANELS, (count - first + LANES - 1) // LANES)
            if rule.skips:
                _lay_side_by_side(rows.rounded, queue[first : count + _BATCH], panels[:used])
            else:
                panels = rows.panels[start + first // LANES :]
            multiply(centres.rounded, everyone, Panels(panels[:used], _PANELS), scores)
            _pick(rows, centres, scores, queue[first:count], rule)
        counts[task] += count
        task = next_task(board, thread, task)


@allocating_kernel
def _aligned(count: int, like: np.ndarray) -> np.ndarray:
    """Room for values of four bytes, starting on a cache line."""
    room = np.empty(count + LANES, like.dtype)
    skip = np.int64(-room.ctypes.data % np.uint64(64)) // 4
    return room[skip : skip + count]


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
    for p in range(len(panels)):
        for column in range(0, rounded.shape[1], LANES):
            for i in queue[_BATCH + p * LANES : _BATCH + (p + 1) * LANES]:
                simd.prefetch(rounded, (i, column))
            shuffles.transpose_tile(rounded, queue[p * LANES :], column, panels[p], column)


@helper_by_type
def _highest(scores: Any) -> Compiled:
    value = np.inf if scores.dtype.name == "float32" else 2**31 - 1
    return lambda scores: simd.cast(value, scores)


@kernel
def _pick(
    rows: _Rows, centres: _Centres, scores: np.ndarray, queue: np.ndarray, rule: _Rule
) -> None:
    """A score is half of a squared distance, less half the row's own squared length."""
    rounding, slack = rule.rounding, 2 * rule.slack
    for at in range(0, min(_BATCH, len(queue)), LANES):
        best = second = _highest(scores)
        label, some = simd.cast(0, queue), queue[at : at + LANES]
        for j in range(np.uint64(len(scores))):
            score = simd.load(scores, (j, at)) + centres.half_norms[j]
            label = simd.select(score < best, j, label)
            second = simd.minimum(simd.maximum(score, best), second)
            best = simd.minimum(score, best)
        own = shuffles.gather(rows.norms, some)
        upper2 = simd.fma(simd.cast(best, own), 2, own * (1 + rounding))
        reach = simd.sqrt(simd.fma(simd.maximum(upper2, 0), 1 + 2 * rounding, _UNDERFLOW)) + slack
        offset = simd.fma(own, 1 - rounding, -_UNDERFLOW)
        lower2 = simd.maximum(simd.fma(simd.cast(second, own), 2, offset) * (1 - 2 * rounding), 0)
        lead = simd.sqrt(lower2) - reach
        limits = (lead + shuffles.look_up(centres.drifts, label)) * (_SURELY_LESS * rule.skips)
        shuffles.scatter(rows.labels, some, label)
        shuffles.scatter(rows.limits, some, simd.select((limits > 0) & (lead > 0), limits, 0))
        close = ~simd.bits(lead > 0) & ((1 << len(some)) - 1)
        if close:
            wide = simd.cast(reach, np.float64)
            highest = (wide * wide / (1 - 3 * rounding) - simd.cast(offset, wide)) / 2
            _settle(rows, some, centres, (scores, at), highest, close)


@helper
def _settle(
    rows: _Rows, some: np.ndarray, centres: _Centres, scored: Any, highest: Any, close: int
) -> None:
    """Measure the rows in the `close` lanes against each centre that scores up to `highest`."""
    (scores, at), least = scored, simd.cast(np.inf, highest)
    for j in range(len(scores)):
        score = simd.cast(simd.load(scores, (j, at)) + centres.half_norms[j], highest)
        waiting = simd.bits(score <= highest) & close
        while waiting:
            lane = simd.lowest_bit(waiting)
            found = distance2(rows.exact, some[lane], centres.exact, j)
            if found < simd.lane(least, lane):
                rows.labels[some[lane]] = j
                least = simd.select(simd.positions() == lane, found, least)
            waiting &= waiting - 1
