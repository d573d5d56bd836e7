"""Gram matrices, their Cholesky factors, and solves.

LAPACK's roundings change with its thread count, and its threads spin beside ours after each call.
"""

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import frozen
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.lanes import add_rows, zero_panels
from mlbench.kernels.vectors.simd import LANES

_ROWS_AT_ONCE = 96
_SHARES = 8


def gram_factor(rows: np.ndarray, ridge: np.ndarray, factor: np.ndarray) -> None:
    """Make `factor`, which starts as zeros, the lower triangular L with L·Lᵀ = rowsᵀ·rows +
    diag(ridge). `rows` is whole vectors wide."""
    width = rows.shape[1]
    panels = zero_panels(width, width, rows.dtype)
    over_range(_gram, _SHARES, frozen(rows), panels, cost=rows.size * width / (4 * _SHARES))
    factorise(panels, ridge, factor)


@kernel
def _gram(rows: np.ndarray, panels: np.ndarray, start: int, stop: int) -> None:
    """The upper triangle. Panels are dealt out in turn, because the later ones are longer."""
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        last = min(len(rows), first + _ROWS_AT_ONCE)
        for p in range(len(panels)):
            if start <= p % _SHARES < stop:
                add_rows(rows, first, last, rows, panels, p, (p + 1) * LANES)


@helper
def _eliminated(factor: np.ndarray, i: int, panels: np.ndarray, p: int) -> simd.Vector:
    """Entry i of panel p, less what the solved entries before it account for."""
    row = factor[i]
    even = odd = simd.cast(0, panels)
    for k in range(1, i, 2):
        even = simd.fma(row[np.uint64(k - 1)], simd.load(panels, (p, k - 1, 0)), even)
        odd = simd.fma(row[np.uint64(k)], simd.load(panels, (p, k, 0)), odd)
    if i % 2:
        even = simd.fma(row[i - 1], simd.load(panels, (p, i - 1, 0)), even)
    return simd.load(panels, (p, i, 0)) - (even + odd)


@kernel
def factorise(panels: np.ndarray, ridge: np.ndarray, factor: np.ndarray) -> None:
    """Each panel becomes 16 more rows of the factor, by substitution in the rows before it."""
    for p in range(len(panels)):
        first = p * LANES
        for i in range(first + LANES):
            rest = _eliminated(factor, i, panels, p)
            if i >= first:  # a pivot below the ridge can only be rounding
                factor[i, i] = np.sqrt(max(simd.lane(rest, i - first), 0) + ridge[i])
            simd.store(panels, (p, i, 0), rest / factor[i, i])
            for row in range(max(first, i + 1), first + LANES):
                factor[row, i] = panels[p, i, row - first]


@kernel
def solve(factors: np.ndarray, vectors: np.ndarray, start: int, stop: int) -> None:
    """Replace vectors[k] with (L·Lᵀ)⁻¹·vectors[k], where L is factors[k], or the only factor."""
    width = vectors.shape[1]
    for k in range(start, stop):
        factor, vector = factors[k % len(factors)], vectors[k]
        for i in range(width):
            whole = i - i % LANES
            sums = simd.cast(0, vector)
            for at in range(0, whole, LANES):
                sums = simd.fma(simd.load(factor, (i, at)), simd.load(vector, at), sums)
            solved = simd.select(simd.positions() < i - whole, simd.load(vector, whole), 0)
            sums = simd.fma(simd.load(factor, (i, whole)), solved, sums)
            vector[i] = (vector[i] - simd.total(sums)) / factor[i, i]
        for i in range(width - 1, -1, -1):
            value = vector[i] / factor[i, i]
            for at in range(0, i, LANES):
                rest = simd.fma(simd.load(factor, (i, at)), -value, simd.load(vector, at))
                simd.store(vector, at, rest)
            vector[i] = value
