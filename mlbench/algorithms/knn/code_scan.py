"""Hold every query against every row by integer codes, and measure only those that may be nearest.

Each row has a sketch: its codes, or a shorter projection of them. A tile of 6 queries by 16 rows
sums the sketches' distance in registers, a stage of columns at a time, and is dropped as soon as
all its partial distances are too long. What is left is checked on the full codes, and listed.
The k nearest codes so far bound the k-th true distance, so only a few need measuring in floats.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.knn.nearest import Nearest, insert_sorted, offer, worst2
from mlbench.kernels import cpu
from mlbench.kernels.codes import (
    NO_LIMIT,
    Codes,
    Quantiser,
    code_distance2,
    code_limit,
    is_only_rounded,
)
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.pairs import pair_dot
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import TILE_ROWS, add_column, pack, padded, tile_rows
from mlbench.kernels.rows import prefetch_ahead
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_MOST_TILES = 32
_LIST_ROOM = 64


class Coded(NamedTuple):
    """Rows at each level of detail, and the order in which to take them."""

    floats: np.ndarray
    codes: Codes
    sketches: np.ndarray
    order: np.ndarray


class CodeIndex(NamedTuple):
    quantiser: Quantiser
    rows: Coded
    panels: np.ndarray  # the sketches, in `rows.order`
    norms: np.ndarray  # (panels, stages, 16): each sketch's squared length up to a stage's end
    stage_ends: np.ndarray
    slack: float  # how much longer than their codes' distance the sketches' can be


class _Block(NamedTuple):
    """Queries that pass over the rows together."""

    queries: np.ndarray
    norms: np.ndarray  # (queries, stages)
    allowed: np.ndarray  # (stages, queries): the most that ‖row‖² − 2 row·query may be
    limits: np.ndarray  # the most that the squared distance between codes may be
    least: np.ndarray  # (queries, padded k): such distances so far, in ascending order
    listed: np.ndarray  # (queries, room, 2): rows still to be measured, and their distances
    lengths: np.ndarray  # of those lists


def build_code_index(
    quantiser: Quantiser, rows: Coded, stage_ends: np.ndarray, slack: float
) -> CodeIndex:
    panels, norms = _packed_with_norms(rows.sketches, rows.order, stage_ends)
    return CodeIndex(quantiser, rows, panels, norms, stage_ends, slack)


def scan_codes(index: CodeIndex, queries: Coded, homes: np.ndarray, nearest: Nearest) -> list[int]:
    """Fill `nearest`, starting each query near the place in the rows' order that `homes` gives.

    Returns how many pairs were measured on their full codes, and how many on their floats.
    """
    tile_bytes = TILE_ROWS * 4 * queries.sketches.shape[1]
    size = TILE_ROWS * max(1, min(_MOST_TILES, cpu.L2_BYTES // 2 // tile_bytes))

    def scan_block(start: int, stop: int) -> tuple[int, int]:
        chosen, stages = queries.order[start:stop], len(index.stage_ends)
        norms = _packed_with_norms(queries.sketches, chosen, index.stage_ends)[1]
        norms = np.ascontiguousarray(norms.transpose(0, 2, 1)).reshape(-1, stages)
        # Padding at the end of the last tile allows nothing.
        allowed = np.full((stages, size), -NO_LIMIT, np.int32)
        allowed[:, : len(chosen)], k = NO_LIMIT, nearest.rows.shape[1]
        limits, least = (
            np.full(size, NO_LIMIT, np.int32),
            np.full((size, padded(k)), NO_LIMIT, np.int32),
        )
        lists = np.empty((size, _LIST_ROOM + 4 * k, 2), np.int32), np.zeros(size, np.int32)
        block = _Block(chosen, norms, allowed, limits, least, *lists)
        return _scan_codes(index, queries, block, homes[chosen[len(chosen) // 2]] // LANES, nearest)

    counts = over_range(scan_block, len(homes), cost=index.panels.size, block=size)
    return np.sum(counts, axis=0).tolist()


def _packed_with_norms(
    sketches: np.ndarray, chosen: np.ndarray, stage_ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    packed: Any = pack(sketches, chosen)
    norms = np.empty((len(packed.values), len(stage_ends), LANES), np.int32)
    cost = 4 * packed.values[0].size
    over_range(_partial_norms, len(norms), packed.values, stage_ends, norms, cost=cost)
    return packed.values, norms


@kernel
def _partial_norms(
    panels: np.ndarray, stage_ends: np.ndarray, norms: np.ndarray, start: int, stop: int
) -> None:
    for p in range(start, stop):
        total = simd.cast(0, norms)
        for stage in range(len(stage_ends)):
            for column in range(stage_ends[stage - 1] if stage else 0, stage_ends[stage]):
                lanes = simd.load(panels, (p, column, 0))
                total += pair_dot(lanes, lanes)
            simd.store(norms, (p, stage, 0), total)


@kernel
def _scan_codes(
    index: CodeIndex, queries: Coded, block: _Block, home: int, nearest: Nearest
) -> tuple[int, int]:
    panel_count, last_stage = len(index.panels), len(index.stage_ends) - 1
    coded = exact = 0
    for step in range(panel_count):
        # Outwards from home, so that the limits are tight before most rows are met.
        p = (home + (step // 2 if step % 2 == 0 else -1 - step // 2)) % panel_count
        real_lanes = (1 << min(LANES, len(index.rows.order) - p * LANES)) - 1
        for first in range(0, len(block.queries), TILE_ROWS):
            survived, dots = _tile(index, queries.sketches, block, p, first)
            if not survived:
                continue
            norms = simd.load(index.norms, (p, last_stage, 0))
            for r in range(min(TILE_ROWS, len(block.queries) - first)):
                scores, place = norms - dots[r] - dots[r], first + r
                waiting = simd.bits(scores <= block.allowed[last_stage, place]) & real_lanes
                while waiting:
                    lane = simd.lowest_bit(waiting)
                    row, query = index.rows.order[np.uint64(p * LANES + lane)], block.queries[place]
                    if index.slack:
                        found = code_distance2(queries.codes, query, index.rows.codes, row)
                    else:
                        found = simd.lane(scores, lane) + block.norms[place, last_stage]
                    coded += 1
                    if found <= block.limits[place]:
                        _list(index, queries.codes, block, place, row, found, nearest.rows.shape[1])
                        if block.lengths[place] == block.listed.shape[1]:
                            exact += _measure(index, queries.floats, block, place, nearest)
                    waiting &= waiting - 1
                    waiting &= simd.bits(scores <= block.allowed[last_stage, place])
    for place in range(len(block.queries)):
        exact += _measure(index, queries.floats, block, place, nearest)
    return coded, exact


@helper
def _tile(index: CodeIndex, sketches: np.ndarray, block: _Block, p: int, first: int) -> Any:
    """Whether any pair in the tile got through every stage; if so, the sketches' products."""
    six, zero = tile_rows(block.queries, first), simd.cast(0, sketches)
    dots, begin = (zero, zero, zero, zero, zero, zero), np.uint64(0)
    for stage in range(len(index.stage_ends)):
        end = np.uint64(index.stage_ends[stage])
        for column in range(begin, end):
            dots = add_column(sketches, six, column, simd.load(index.panels, (p, column, 0)), dots)
        norms = simd.load(index.norms, (p, stage, 0))
        allowed, at = block.allowed[np.uint64(stage)], np.uint64(first)
        too_far = norms - dots[0] - dots[0] > allowed[at]
        for r in range(1, TILE_ROWS):
            too_far &= norms - dots[r] - dots[r] > allowed[at + np.uint64(r)]
        if simd.bits(too_far) == (1 << LANES) - 1:
            return False, dots
        begin = end
    return True, dots


@helper
def _tighten(block: _Block, place: int, reach: float, slack: float) -> None:
    """No row matters whose codes are farther from the query's than `reach`."""
    limit = min(int(reach * reach) + 1, NO_LIMIT)
    if limit < block.limits[place]:
        block.limits[place], limit = limit, min(int((reach + slack) ** 2) + 1, NO_LIMIT)
        for stage in range(len(block.allowed)):
            block.allowed[stage, place] = limit - block.norms[place, stage]


@helper
def _list(
    index: CodeIndex, queries: Codes, block: _Block, place: int, row: int, found: int, k: int
) -> None:
    at, quantiser = np.uint64(block.lengths[place]), index.quantiser
    block.listed[place, at, 0], block.listed[place, at, 1] = row, found
    block.lengths[place] += 1
    longer = max(queries.norms[block.queries[place]], index.rows.codes.norms[row])
    if is_only_rounded(quantiser, longer):
        insert_sorted(block.least[place], found)
        reach = np.sqrt(np.float64(block.least[place, k - 1])) + 2 * quantiser.slack
        _tighten(block, place, reach, index.slack)


@kernel
def _measure(
    index: CodeIndex, queries: np.ndarray, block: _Block, place: int, nearest: Nearest
) -> int:
    """Empty a query's list. Returns how many of its rows were still worth measuring."""
    query, listed, count = block.queries[place], block.listed[place], 0
    for at in range(block.lengths[place]):
        listed[count, 0] = listed[at, 0]
        count += listed[at, 1] <= block.limits[place]
    for at in range(count):
        prefetch_ahead(index.rows.floats, listed[:count, 0], at)
        offer(nearest, queries, query, index.rows.floats, listed[at, 0])
    block.lengths[place] = 0
    reach = np.sqrt(np.float64(code_limit(index.quantiser, worst2(nearest, query))))
    _tighten(block, place, reach, index.slack)
    return count
