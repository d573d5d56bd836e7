"""Dot products of many rows with many others: the inner loop of every distance and kernel matrix.

One side is packed once into panels of 16 rows, stored column by column. The other stays where it
is and is named by row number, so subsets cost no copy. A tile of 6 rows by one panel (by four
with AVX-512) stays in registers, and the panels are taken in groups that stay in the L2 cache.
A product is summed in column order wherever it falls in a tile, so it is always the same bits.

Rows may be float32, float64, int32 pairs of codes, or uint32 quads of bytes, which are signed in
panels. Sparse rows meet panels or, if both sides are sparse, an inverted index.
"""

import ctypes
import math
from typing import Any, NamedTuple, cast

import numpy as np

from mlbench.kernels import cpu
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.pairs import multiply_add
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import Csr, Rows, as_matrix, as_rows, frozen, is_dense
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.shuffles import transpose_tile
from mlbench.kernels.vectors.simd import LANES

TILE_ROWS = 6
_MANY_REGISTERS = cpu.HAS_AVX512


class Panels(NamedTuple):
    """`values[p, column, lane]` is from row 16p + lane. Rows past the last are zero."""

    values: np.ndarray
    group: int  # how many panels fill half of the L2 cache


Packed = Panels | Csr


def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // LANES) * LANES


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Like `np.empty`, starting on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % 64  # `raw.ctypes` is slow
    return np.ndarray(shape, dtype, raw, skip)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    zeros = aligned_empty(shape, dtype)
    zeros.fill(0)
    return zeros


def grouped(values: np.ndarray) -> Panels:
    panel_bytes = max(1, values.shape[1]) * LANES * values.itemsize
    return Panels(values, max(4, cpu.L2_BYTES // 2 // panel_bytes))


def pack(rows: Rows, chosen: np.ndarray | None = None) -> Packed:
    """The `chosen` rows (by default all), laid out for `multiply`."""
    if isinstance(rows, Csr):
        matrix = as_matrix(rows)
        return cast(Csr, as_rows((matrix if chosen is None else matrix[chosen]).T))
    chosen = np.arange(len(rows)) if chosen is None else chosen
    values = aligned_empty((padded(len(chosen)) // LANES, rows.shape[1], LANES), rows.dtype)
    cost = 2 * rows.shape[1] * LANES * rows.itemsize
    over_range(fill_panels, len(values), frozen(rows), chosen, values, cost=cost)
    return grouped(values)


@kernel
def fill_panels(
    rows: np.ndarray, chosen: np.ndarray, values: np.ndarray, start: int, stop: int
) -> None:
    width = np.uint64(rows.shape[1])
    for p in range(start, stop):
        some, first = chosen[p * LANES : (p + 1) * LANES], np.uint64(0)
        if len(some) == LANES and width >= LANES:
            for column in range(0, rows.shape[1], LANES):
                at = min(column, rows.shape[1] - LANES)
                transpose_tile(rows, some, at, values[p], at)
            first = width
        for lane in range(LANES):
            row = rows[some[min(lane, len(some) - 1)]]
            for column in range(first, width):
                values[p, column, lane] = row[column] if lane < len(some) else 0


@kernel
def multiply(rows: Rows, chosen: np.ndarray, packed: Packed, out: np.ndarray) -> None:
    """out[r, j] = rows[chosen[r]] · packed row j. `out` is at least `padded` rows wide."""
    _multiply(rows, chosen, packed, out)


@helper_by_type
def _multiply(rows: Any, chosen: Any, packed: Any, out: Any) -> Compiled:
    if is_dense(rows):
        return _dense_by_panels
    return _sparse_by_panels if packed.instance_class is Panels else _sparse_by_index


@helper
def tile_rows(chosen: np.ndarray, first: int) -> tuple[np.uint64, ...]:
    """Six row numbers from `chosen[first:]`. Past its end, the last one repeats."""
    last = len(chosen) - 1
    return (
        np.uint64(chosen[first]),
        np.uint64(chosen[min(first + 1, last)]),
        np.uint64(chosen[min(first + 2, last)]),
        np.uint64(chosen[min(first + 3, last)]),
        np.uint64(chosen[min(first + 4, last)]),
        np.uint64(chosen[min(first + 5, last)]),
    )


@helper
def add_column(rows: np.ndarray, six: Any, column: np.uint64, lanes: Any, sums: Any) -> Any:
    """A tile's six vectors of sums, after one more column."""
    return (
        multiply_add(rows[six[0], column], lanes, sums[0]),
        multiply_add(rows[six[1], column], lanes, sums[1]),
        multiply_add(rows[six[2], column], lanes, sums[2]),
        multiply_add(rows[six[3], column], lanes, sums[3]),
        multiply_add(rows[six[4], column], lanes, sums[4]),
        multiply_add(rows[six[5], column], lanes, sums[5]),
    )


@helper
def store_tile(out: np.ndarray, first: int, count: int, p: int, sums: Any) -> None:
    for r in range(TILE_ROWS):
        if r < count:
            simd.store(out, (first + r, p * LANES), sums[r])


def _dense_by_panels(rows: Any, chosen: Any, packed: Any, out: Any) -> None:
    panels, width = packed.values, np.uint64(rows.shape[1])
    zero = simd.cast(0, panels)
    zeros = (zero, zero, zero, zero, zero, zero)
    wide_lanes = panels.itemsize == 8
    for group in range(0, len(panels), packed.group):
        group_end = min(group + packed.group, len(panels))
        for first in range(0, len(chosen), TILE_ROWS):
            six, count = tile_rows(chosen, first), len(chosen) - first
            p = group
            if _MANY_REGISTERS:
                while p + 4 <= group_end and not wide_lanes:
                    a = b = c = d = zeros
                    for column in range(width):
                        a = add_column(rows, six, column, simd.load(panels, (p, column, 0)), a)
                        b = add_column(rows, six, column, simd.load(panels, (p + 1, column, 0)), b)
                        c = add_column(rows, six, column, simd.load(panels, (p + 2, column, 0)), c)
                        d = add_column(rows, six, column, simd.load(panels, (p + 3, column, 0)), d)
                    for sums in (a, b, c, d):
                        store_tile(out, first, count, p, sums)
                        p += 1
            while p < group_end:
                sums = zeros
                if wide_lanes and not _MANY_REGISTERS:  # six rows' sums would spill
                    sums = _tile_by_halves(rows, six, panels, p)
                else:
                    for column in range(width):
                        lanes = simd.load(panels, (p, column, 0))
                        sums = add_column(rows, six, column, lanes, sums)
                store_tile(out, first, count, p, sums)
                p += 1


@helper
def _tile_by_halves(rows: np.ndarray, six: Any, panels: np.ndarray, p: int) -> Any:
    a, b, c = _half_tile(rows, six, panels, p, False)
    d, e, f = _half_tile(rows, six, panels, p, True)
    return _unpaired(a, d) + _unpaired(b, e) + _unpaired(c, f)


@helper
def _half_tile(rows: np.ndarray, six: Any, panels: np.ndarray, p: int, high: bool) -> Any:
    """Six rows by half of a panel, two rows to a vector."""
    a = b = c = simd.cast(0, panels)
    for column in range(np.uint64(rows.shape[1])):
        lanes = simd.load(panels, (p, column, 0))
        lanes = simd.high_halves(lanes, lanes) if high else simd.low_halves(lanes, lanes)
        a = multiply_add(_paired(rows[six[0], column], rows[six[1], column], a), lanes, a)
        b = multiply_add(_paired(rows[six[2], column], rows[six[3], column], b), lanes, b)
        c = multiply_add(_paired(rows[six[4], column], rows[six[5], column], c), lanes, c)
    return a, b, c


@helper
def _paired(first: float, second: float, like: Any) -> Any:
    return simd.low_halves(simd.cast(first, like), second)


@helper
def _unpaired(low: Any, high: Any) -> Any:
    return simd.low_halves(low, high), simd.high_halves(low, high)


def _sparse_by_panels(rows: Any, chosen: Any, packed: Any, out: Any) -> None:
    panels = packed.values
    for group in range(0, len(panels), packed.group):
        for r in range(len(chosen)):
            start, stop = np.uint64(rows.indptr[chosen[r]]), np.uint64(rows.indptr[chosen[r] + 1])
            for p in range(group, min(group + packed.group, len(panels))):
                sums = simd.cast(0, panels)
                for at in range(start, stop):
                    lanes = simd.load(panels, (p, rows.indices[at], 0))
                    sums = multiply_add(rows.data[at], lanes, sums)
                simd.store(out, (r, p * LANES), sums)


def _sparse_by_index(rows: Any, chosen: Any, packed: Any, out: Any) -> None:
    for r in range(len(chosen)):
        sums = out[r]
        for j in range(len(sums)):
            sums[j] = 0
        for at in range(rows.indptr[chosen[r]], rows.indptr[chosen[r] + 1]):
            value, column = out.dtype.type(rows.data[at]), np.int64(rows.indices[at])
            for post in range(
                np.uint64(packed.indptr[column]), np.uint64(packed.indptr[column + 1])
            ):
                sums[packed.indices[post]] += value * packed.data[post]
