"""One pair's kernel matrix: computed where it is asked for, with recently used rows kept.

Kept and recomputed values are the same bits and are added in the same order, so the size of the
cache changes only the time.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.svm.solver.short_rows import add_short_rows, has_short_rows
from mlbench.kernels.distances import PackedColumns, Space, as_columns
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.parallel import each, over_range, thread_count
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rbf import kernel_rows, new_distances
from mlbench.kernels.rows import row_cost
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_WIDEST_STRIP = 2048
_READING_COST = 60  # of a kept value, in multiply-adds
_NOWHERE = -1


@dataclass
class WholeMatrix:
    """A pair's kernel values at one gamma. Those for the next take the same memory."""

    values: np.ndarray | None = None
    is_filled: bool = False


class KnownBlock(NamedTuple):
    """Known row r has `values[rows[r], columns[j]]` in the matrix's column `places[j]`."""

    values: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    places: np.ndarray


class KnownRows(NamedTuple):
    """Rows of a kernel matrix that another fit computed. Their `stale` columns no longer hold."""

    rows: np.ndarray
    blocks: list[KnownBlock]
    stale: np.ndarray


class Rbf(NamedTuple):
    """How a pair's kernel values are computed, and how many rows of them may be kept.

    In a search, `kept_whole` holds the pair's whole matrix, once some fit has computed it.
    """

    space: Space
    value_type: Any
    kept_rows: int
    kept_whole: WholeMatrix | None = None


class _Slots(NamedTuple):
    of_row: np.ndarray
    owner: np.ndarray
    last_used: np.ndarray


class KernelMatrix:
    """Rows are numbered within `rows`. Columns come in strips, which threads share out."""

    def __init__(self, rbf: Rbf, rows: np.ndarray) -> None:
        space, value_type, kept_rows, _ = rbf
        self._rbf, self._space, self._rows = rbf, space, rows
        self._is_short = kept_rows == 0 and value_type == np.float32 and has_short_rows(space)
        self._width = padded(-(-len(rows) // thread_count()))
        if not self._is_short:
            self._width = min(_WIDEST_STRIP, self._width)
        starts = range(0, len(rows), self._width)
        self._strips = each(lambda at: as_columns(space, rows[at : at + self._width]), starts)
        self._kept = aligned_empty((len(starts), kept_rows, self._width), value_type)
        nowhere = (np.full(size, _NOWHERE) for size in (len(rows), kept_rows, kept_rows))
        self._slots, self._clock = _Slots(*nowhere), 0
        self.value_cost = row_cost(space.rows) + 32
        self.value_type, self.evaluations = value_type, 0

    def preload(self, known: KnownRows) -> None:
        """Keep as many of them as there is room for."""
        rows = known.rows[: self._kept.shape[1]]
        slots, blocks = _claim_slots(self._slots, rows, self._clock)[0], list(known.blocks)
        if len(known.stale) and len(rows):
            columns, places = as_columns(self._space, self._rows[known.stale]), np.arange(len(rows))
            values = aligned_empty((len(rows), len(columns.norms)), self.value_type)
            kernel_rows(
                self._space, self._rows[rows], columns, new_distances(columns), values, places
            )
            blocks.append(KnownBlock(values, places, np.arange(len(known.stale)), known.stale))
            self.evaluations += len(rows) * len(known.stale)
        self._kept[-1, slots, (len(self._rows) - 1) % self._width + 1 :] = 0
        for block in blocks:
            over_range(
                _keep_known, len(slots), block, slots, self._kept, cost=8 * len(block.places)
            )

    def within(self, members: np.ndarray) -> KernelMatrix:
        """That of at most half of the rows. All such parts keep at most a third as many values."""
        kept_rows = min(len(members), self._rbf.kept_rows // 2)
        return KernelMatrix(self._rbf._replace(kept_rows=kept_rows), self._rows[members])

    def among(self, members: np.ndarray) -> np.ndarray:
        """The square block for a working set, padded to whole vectors."""
        block = aligned_empty((len(members), padded(len(members))), self._kept.dtype)
        is_kept = self._slots.of_row[members] != _NOWHERE
        kept, missing = is_kept.nonzero()[0], (~is_kept).nonzero()[0]
        sources = self._kept, self._slots.of_row, members, kept
        over_range(_copy_kept, len(kept), *sources, block, cost=len(members) * _READING_COST)
        self.evaluations += len(missing) * len(members)
        if len(missing):
            columns, rows = (
                as_columns(self._space, self._rows[members]),
                self._rows[members[missing]],
            )

            def compute(start: int, stop: int) -> None:
                distances, some = new_distances(columns), slice(start, stop)
                kernel_rows(self._space, rows[some], columns, distances, block, missing[some])

            over_range(compute, len(missing), cost=len(members) * self.value_cost)
        return block

    def add_rows(self, changed: np.ndarray, changes: np.ndarray, gradient: np.ndarray) -> None:
        """gradient += Σ changes[r] · K[changed[r]]."""
        self._clock += 1
        slots, new = _claim_slots(self._slots, changed, self._clock)
        self.evaluations += int(new.sum()) * len(self._rows)
        update = _Update(self._rows[changed], changes, slots, new)

        def add_to_strips(start: int, stop: int) -> None:
            for strip in range(start, stop):
                columns, first = self._strips[strip], strip * self._width
                part = gradient[first : first + len(columns.norms)]
                if self._is_short:
                    add_short_rows(self._space, update.rows, changes, columns, part)
                else:
                    _add_rows(self._space, update, columns, self._kept[strip], part)

        cost = self._width * (new.sum() * self.value_cost + 4 * len(changed))
        over_range(add_to_strips, len(self._strips), cost=cost)


class _Update(NamedTuple):
    rows: np.ndarray
    changes: np.ndarray
    slots: np.ndarray  # `_NOWHERE` if there is no room
    new: np.ndarray  # whether the row must be computed


@allocating_kernel
def _copy_kept(
    kept: np.ndarray,
    slot_of_row: np.ndarray,
    members: np.ndarray,
    places: np.ndarray,
    block: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill the block's rows at these `places`."""
    _, slots, width = kept.shape
    offsets, values = np.empty(len(members), np.uint64), kept.reshape(-1)
    for place, i in enumerate(members):
        offsets[place] = i // width * slots * width + i % width
    for place in places[start:stop]:
        _gather(values[slot_of_row[members[place]] * width :], offsets, block[place])


@allocating_kernel
def _keep_known(
    block: KnownBlock, slots: np.ndarray, kept: np.ndarray, start: int, stop: int
) -> None:
    _, count, width = kept.shape
    sources, targets = (
        np.empty(len(block.places), np.uint32),
        np.empty(len(block.places), np.uint64),
    )
    for j, place in enumerate(block.places):
        sources[j], targets[j] = block.columns[j], place // width * count * width + place % width
    for r in range(start, stop):
        values, out = block.values[block.rows[r]], kept.reshape(-1)[slots[r] * width :]
        for j in range(len(sources)):
            out[targets[j]] = values[sources[j]]


@kernel
def _gather(values: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(offsets)):
        out[j] = values[offsets[j]]
    for j in range(len(offsets), len(out)):
        out[j] = 0


@allocating_kernel
def _claim_slots(slots: _Slots, rows: np.ndarray, now: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's slot, and whether it is still to be computed. The longest unused make room."""
    claimed, new = np.empty_like(rows), np.empty(len(rows), np.bool_)
    for place, i in enumerate(rows):
        claimed[place], new[place] = slots.of_row[i], slots.of_row[i] == _NOWHERE
        if not new[place]:
            slots.last_used[claimed[place]] = now
    slot, oldest = len(slots.owner), _NOWHERE
    for place, i in enumerate(rows):
        while claimed[place] == _NOWHERE and oldest < now:
            if slot == len(slots.owner):
                slot, oldest = 0, now
                for used in slots.last_used:
                    oldest = min(oldest, used)
                continue
            if slots.last_used[slot] == oldest:
                if slots.owner[slot] != _NOWHERE:
                    slots.of_row[slots.owner[slot]] = _NOWHERE
                slots.owner[slot], slots.last_used[slot] = i, now
                slots.of_row[i] = claimed[place] = slot
            slot += 1
    return claimed, new


@allocating_kernel
def _add_rows(
    space: Space, update: _Update, columns: PackedColumns, kept: np.ndarray, gradient: np.ndarray
) -> None:
    count, batch = len(update.rows), 96
    distances = np.empty((batch, len(gradient)), space.norms.dtype)
    spare = np.empty((batch, kept.shape[1]), kept.dtype)
    chosen, places = np.empty(count, np.int64), np.empty(count, np.int64)
    waiting = 0
    for r in range(count):
        if update.new[r] and update.slots[r] != _NOWHERE:
            chosen[waiting], places[waiting] = update.rows[r], update.slots[r]
            waiting += 1
    kernel_rows(space, chosen[:waiting], columns, distances, kept, places)
    for first in range(0, count, batch):
        last, waiting = min(first + batch, count), 0
        for r in range(first, last):
            if update.slots[r] == _NOWHERE:
                chosen[waiting], places[waiting] = update.rows[r], r - first
                waiting += 1
        kernel_rows(space, chosen[:waiting], columns, distances, spare, places)
        for r in range(first, last):
            values = spare[r - first] if update.slots[r] == _NOWHERE else kept[update.slots[r]]
            add_scaled(values, update.changes[r], gradient)


@kernel
def add_scaled(values: np.ndarray, scale: float, total: np.ndarray) -> None:
    for j in range(0, len(total), LANES):
        wide = simd.cast(simd.load(values, j), total)
        simd.store(total, j, simd.fma(wide, scale, simd.load(total, j)))
