"""Every distance for long rows, on int16 codes: half the memory and twice the products a cycle.

The ball of the codes holds every row and centre, so a coded distance is within the quantiser's
slack of the true one. Unless the best centre leads by twice that, the floats decide.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.kmeans.assigner import Assigner
from mlbench.algorithms.kmeans.closest import BATCH, BatchScratch, closest_of_all
from mlbench.algorithms.kmeans.geometry import Centres, Points
from mlbench.kernels.codes import NO_LIMIT, Codes, encode, quantiser_within
from mlbench.kernels.jit import allocating_kernel, helper
from mlbench.kernels.products import TILE_ROWS, Panels, multiply, pack
from mlbench.kernels.rows import frozen
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES


class _LongRowState(NamedTuple):
    labels: np.ndarray
    rows: Codes
    centres: Panels
    centre_norms: np.ndarray  # padded with centres that are too far to matter
    slack: float


class LongRowAssigner(Assigner):
    def __init__(self, points: Points, centres: np.ndarray) -> None:
        super().__init__(points, centres)
        # Later centres are means of rows, so they stay inside.
        reach = 1.001 * max(points.own2.max() ** 0.5, self.centres.lengths.max())
        self._quantiser = quantiser_within(points.mean, float(reach))
        rows: Any = points.exact
        self._codes = encode(self._quantiser, rows)

    def _label(self, shifts: np.ndarray) -> np.ndarray:
        coded = encode(self._quantiser, frozen(self.centres.exact))
        norms = np.full(len(shifts), NO_LIMIT, np.int32)
        norms[: len(coded.norms)] = coded.norms
        packed: Any = pack(coded.pairs)
        state = _LongRowState(self.labels, self._codes, packed, norms, self._quantiser.slack)
        return self._sweep(_assign, state)


@allocating_kernel
def _assign(
    points: Points,
    centres: Centres,
    state: _LongRowState,
    scratch: BatchScratch,
    start: int,
    stop: int,
) -> int:
    everyone, dots = _in_streams(start, stop), np.empty((BATCH, len(state.centre_norms)), np.int32)
    close, waiting = np.empty_like(everyone), 0
    for first in range(0, len(everyone), BATCH):
        batch = everyone[first : first + BATCH]
        multiply(state.rows.pairs, batch, state.centres, dots)
        for place in range(len(batch)):
            close[waiting] = batch[place]
            waiting += not _label_if_clear(state, batch[place], dots, place)
    for first in range(0, waiting, BATCH):
        batch = close[first : min(first + BATCH, waiting)]
        multiply(points.fast, batch, centres.packed, scratch.dots)
        for place in range(len(batch)):
            i = batch[place]
            state.labels[i] = closest_of_all(points, i, centres, scratch, place)[0]
    return (stop - start) * len(centres.exact)


@allocating_kernel
def _in_streams(start: int, stop: int) -> np.ndarray:
    """The range, dealt so that each row of a tile reads on where it left off in the last tile.

    The CPU fetches ahead along such streams, but not across neighbouring rows read side by side.
    """
    order, length = np.arange(start, stop), (stop - start) // TILE_ROWS
    for place in range(length * TILE_ROWS):
        order[place] = start + place % TILE_ROWS * length + place // TILE_ROWS
    return order


@helper
def _label_if_clear(state: _LongRowState, i: int, dots: np.ndarray, place: int) -> bool:
    least, own = simd.cast(NO_LIMIT, dots), state.rows.norms[i]
    for j in range(0, dots.shape[1], LANES):
        scores = simd.load(state.centre_norms, j) - simd.load(dots, (place, j)) * 2
        simd.store(dots, (place, j), scores)
        least = simd.minimum(least, scores)
    reach = np.sqrt(simd.smallest(least) + own) + 2 * state.slack
    allowed, contenders = min(int(reach * reach) + 1, NO_LIMIT - 1) - own, 0
    for j in range(0, dots.shape[1], LANES):
        within = simd.bits(simd.load(dots, (place, j)) <= allowed)
        contenders += simd.count_bits(within)
        if within:
            state.labels[i] = j + simd.lowest_bit(within)
    return contenders == 1
