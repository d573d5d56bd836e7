"""A table's rows as the smooth solvers read them most quickly: in float32, one in each lane."""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.linear.smooth.moments import Moments
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rows import Csr, Rows
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

TILE = 4  # panels and columns come in multiples of this
_FEWEST_ROWS, _MOST_COLUMNS, _MOST_VECTORS = 1000, 512, 8
_LEAST_DENSITY = 0.15
_FARTHEST = 1e9  # only a row of almost no weight can be scaled to more


class Scales(NamedTuple):
    """A row, with a 1 for the bias, enters as (row - origin) · scale. Both are padded."""

    origin: np.ndarray
    scale: np.ndarray


class LaneTable(NamedTuple):
    """`panels[p, column, lane]` is from row 16p + lane. Rows that only pad have no share."""

    scales: Scales
    panels: np.ndarray
    shares: np.ndarray
    inverse_norms: np.ndarray  # of each unscaled row with its 1, squared


def has_no_zeros(rows: Csr) -> np.ndarray:
    """For each column, whether every row stores it."""
    counts = np.zeros(rows.shape[1], np.int64)
    _count_columns(rows.indices, counts)
    return counts == rows.shape[0]


@kernel
def _count_columns(columns: np.ndarray, counts: np.ndarray) -> None:
    for column in columns:
        counts[column] += 1


def column_scales(rows: Rows, moments: Moments) -> Scales:
    width = rows.shape[1]
    origin, scale = np.zeros((2, padded(width + 1)))
    origin[:width], origin[width], scale[width] = moments.mean, -1, 1
    if isinstance(rows, Csr):  # moving the origin of a column with zeros would fill it
        origin[:width] *= has_no_zeros(rows)
    sizes = moments.magnitudes
    scale[:width] = 1 / np.where(sizes > 0, sizes, 1)
    return Scales(origin, scale)


def _is_tall(count: int, width: int) -> bool:
    return count >= max(_FEWEST_ROWS, 4 * width) and width <= _MOST_COLUMNS


def suits_table(shape: tuple[int, int], nonzeros: int) -> bool:
    """Whether a table of these rows is quicker to read than their non-zeros alone."""
    return _is_tall(*shape) and nonzeros >= _LEAST_DENSITY * shape[0] * shape[1]


def as_table(rows: Rows, shares: np.ndarray, moments: Moments, vectors: int) -> LaneTable | None:
    """None where it would not pay. Many weight vectors fill the lanes as well as rows do."""
    count, width = rows.shape
    if isinstance(rows, Csr) or vectors > _MOST_VECTORS or not _is_tall(count, width):
        return None
    shape = -(-count // (TILE * LANES)) * TILE, (width + TILE) // TILE * TILE, LANES
    by_row = aligned_empty((2, shape[0] * LANES), np.float32)
    table = LaneTable(column_scales(rows, moments), aligned_empty(shape, np.float32), *by_row)
    over_range(_fill, shape[0], rows, shares, table, cost=8 * LANES * padded(width + 1))
    return table


@allocating_kernel
def _fill(rows: np.ndarray, shares: np.ndarray, table: LaneTable, start: int, stop: int) -> None:
    (origin, scale), (count, width) = table.scales, rows.shape
    scaled = np.empty((LANES, len(scale)), np.float32)
    turned, lanes = np.empty((LANES, LANES), np.float32), np.arange(LANES)
    for p in range(start, stop):
        for lane in range(LANES):
            i = min(p * LANES + lane, count - 1)
            for at in range(0, len(scale), LANES):
                values = simd.cast(simd.load_first(rows, (i, at), width - at), scale)
                values = (values - simd.load(origin, at)) * simd.load(scale, at)
                simd.store(scaled, (lane, at), values)
        norms = simd.cast(0, turned)
        for at in range(0, table.panels.shape[1], LANES):
            shuffles.transpose_tile(scaled, lanes, at, turned, 0)
            for j in range(at, min(at + LANES, table.panels.shape[1])):
                some = simd.load(turned, (j - at, 0))
                some = simd.maximum(simd.minimum(some, _FARTHEST), -_FARTHEST)
                simd.store(table.panels, (p, j, 0), some)
                if j < width:
                    some = simd.fma(some, 1 / scale[j], origin[j])
                    norms = simd.fma(some, some, norms)
        simd.store(table.inverse_norms, p * LANES, 1 / (1 + norms))
        simd.store(table.shares, p * LANES, simd.load_first(shares, p * LANES, count - p * LANES))
