"""Sums of kernel rows that never leave the registers. For short dense rows, that is quicker than
keeping kernel values and reading them back. The bits are those of `rbf.kernel_rows`."""

import numpy as np

from mlbench.kernels.distances import PackedColumns, Space, distance_tile, own_term
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.products import TILE_ROWS, tile_rows
from mlbench.kernels.rbf import exponents_of
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.elementary import exp
from mlbench.kernels.vectors.simd import LANES

_MOST_VALUES = 64
_ROWS_AT_ONCE = 32 * TILE_ROWS


def has_short_rows(space: Space) -> bool:
    rows = space.rows
    return isinstance(rows, np.ndarray) and rows.itemsize == 4 and rows.shape[1] <= _MOST_VALUES


@allocating_kernel
def add_short_rows(
    space: Space, rows: np.ndarray, changes: np.ndarray, columns: PackedColumns, total: np.ndarray
) -> None:
    """total += Σ changes[r] · K(rows[r], columns), with float32 kernel values."""
    terms, amounts = np.zeros(_ROWS_AT_ONCE, space.norms.dtype), np.empty(_ROWS_AT_ONCE)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[first : first + _ROWS_AT_ONCE]
        for r in range(_ROWS_AT_ONCE):
            amounts[r] = 0
        for r, i in enumerate(some):
            terms[r], amounts[r] = own_term(space, i), changes[first + r]
        _add_tiles(space, some, terms, amounts, columns, total)


@kernel
def _add_tiles(
    space: Space,
    rows: np.ndarray,
    terms: np.ndarray,
    amounts: np.ndarray,
    columns: PackedColumns,
    total: np.ndarray,
) -> None:
    like = simd.cast(0, np.float32)
    for p in range(len(total) // LANES):
        sums = simd.load(total, p * LANES)
        for first in range(0, len(rows), TILE_ROWS):
            tile = distance_tile(space, tile_rows(rows, first), terms[first:], columns, p)
            for r in range(TILE_ROWS):
                values = exp(exponents_of(tile[r], space.gamma, like))
                sums = simd.fma(simd.cast(values, sums), amounts[np.uint64(first + r)], sums)
        simd.store(total, p * LANES, sums)
