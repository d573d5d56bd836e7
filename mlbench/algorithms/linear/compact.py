"""The narrowest exact storage of rows, for solvers that fetch them from memory again and again."""

from typing import NamedTuple

import numpy as np

from mlbench.kernels.few_values import guess_grid, sample_positions
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.rows import Csr, Rows, as_rows, frozen
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

LONG_ROW = 64  # shorter rows take about a cache line or two however they are stored
_SAMPLE_ROWS = 64
_SPARSE_BELOW = 0.25


class ScaledRows(NamedTuple):
    """The true values are `rows` times `unit`. Rows may end in extra columns of zeros."""

    rows: Rows
    unit: float


def byte_width(width: int) -> int:
    """Rows of bytes are padded to pairs of vectors: few CPUs can load part of one quickly."""
    return -(-width // (2 * LANES)) * 2 * LANES


def compacted(rows: Rows) -> ScaledRows:
    """Bytes, if every value is 0 to 255 times one unit, as pixels and counts are; else CSR, if
    that is much smaller."""
    if isinstance(rows, Csr) or rows.shape[1] < LONG_ROW:
        return ScaledRows(rows, 1.0)
    count, width = rows.shape
    sample = rows[sample_positions(count, _SAMPLE_ROWS)]
    grid = guess_grid(np.append(sample[sample != 0], 0), 256)
    if grid is not None and grid.lowest == 0:
        unit = float(grid.step)
        codes = aligned_empty((count, byte_width(width)), np.uint8)
        slack = 2 * float(np.finfo(rows.dtype).eps)  # the rounding of code · unit, and of unit
        if all(over_range(_encode, count, rows, unit, slack, codes, cost=4 * width)):
            return ScaledRows(frozen(codes), unit)
    dense = np.count_nonzero(sample) >= _SPARSE_BELOW * sample.size
    return ScaledRows(as_rows(rows, dense=bool(dense)), 1.0)


@helper
def _store_codes(
    values: simd.Vector, unit: float, slack: float, codes: np.ndarray, place: tuple[int, int]
) -> int:
    """Non-zero if a value is off the grid."""
    whole = simd.nearest_whole(simd.minimum(simd.maximum(values * (1 / unit), 0), 255))
    simd.store(codes, place, simd.cast(whole, np.int32))
    return simd.bits(simd.absolute(whole * unit - values) > values * slack)


@kernel
def _encode(
    rows: np.ndarray, unit: float, slack: float, codes: np.ndarray, start: int, stop: int
) -> bool:
    whole = rows.shape[1] - rows.shape[1] % LANES
    for i in range(start, stop):
        off = 0
        for at in range(0, whole, LANES):
            off |= _store_codes(simd.load(rows, (i, at)), unit, slack, codes, (i, at))
        for at in range(whole, codes.shape[1], LANES):
            values = simd.load_first(rows, (i, at), rows.shape[1] - at)
            off |= _store_codes(values, unit, slack, codes, (i, at))
        if off:
            return False
    return True
