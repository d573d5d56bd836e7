"""Blocks of squared distances, right to as many digits as an RBF kernel needs.

‖a‖² + ‖b‖² − 2a·b is quickest, but its rounding grows with the norms, and swamps the distance
between close rows that are far from the origin. Where that could show in the kernel, dense rows are
subtracted instead. Sparse ones keep their products, and only close pairs are subtracted.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.products import (
    TILE_ROWS,
    Packed,
    Panels,
    add_column,
    multiply,
    pack,
    padded,
    store_tile,
    tile_rows,
)
from mlbench.kernels.quads import TO_SIGNED, shortfall
from mlbench.kernels.rows import Csr, Rows, distance2, frozen, is_dense, row_dot
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

# The largest gamma·‖row‖² at which products lose only the last digit of a kernel value.
_SAFE_EXPONENT = 16.0
# The same for float64 products and float32 kernel values.
_SAFE_WIDE_EXPONENT = 1e8


class Space(NamedTuple):
    """Rows as the kernel sees them. `norms` are squared, in the type that their products have."""

    rows: Rows
    norms: np.ndarray
    gamma: float
    safe_exponent: float = np.inf  # of gamma·‖row‖²
    cancels: bool = False  # whether some row is past it
    is_rounded: bool = False  # from float64


class PackedColumns(NamedTuple):
    """Some rows of a space, packed as the columns of a block."""

    packed: Packed
    norms: np.ndarray
    # Only for a sparse space: its rows, and which of them these are.
    rows: Any = None
    chosen: Any = None


def product_type(gamma: float, dtype: Any) -> np.dtype:
    """`dtype`, unless the distances that matter at this gamma are near the ends of its range."""
    return np.dtype(dtype if 1e-20 < gamma < 1e20 else np.float64)


def space_of(rows: Rows, norms: np.ndarray, gamma: float, value_type: Any = np.float32) -> Space:
    """Float rows with these squared norms, for kernel values of `value_type`.

    Its products with any other rows are as safe as those among its own: a much longer row is far
    from them all, so nothing cancels.
    """
    wide = rows.dtype.itemsize > np.dtype(value_type).itemsize
    safe = _SAFE_WIDE_EXPONENT if wide else _SAFE_EXPONENT
    with np.errstate(over="ignore"):
        cancels = bool(gamma * norms.max(initial=0) > safe)
        return Space(rows, frozen(norms, rows.dtype), gamma, safe, cancels)


def as_columns(space: Space, chosen: np.ndarray) -> PackedColumns:
    norms = np.zeros(padded(len(chosen)), space.norms.dtype)
    norms[: len(chosen)] = space.norms[chosen]
    source = (space.rows, chosen) if isinstance(space.rows, Csr) else ()
    packed: Any = pack(space.rows, chosen)
    if space.rows.dtype == np.uint32:
        np.bitwise_xor(packed.values, TO_SIGNED, out=packed.values)
    return PackedColumns(packed, norms, *source)


@kernel
def distance_rows(
    space: Space, chosen: np.ndarray, columns: PackedColumns, out: np.ndarray
) -> None:
    """out[r, j] = ‖row chosen[r] − column j‖², also for the columns that are padding.

    Dense rows may meet sparse columns, but only by products: see `unsafe_rows`.
    """
    _distance_rows(space, chosen, columns, out)


def unsafe_rows(space: Space) -> np.ndarray:
    """The rows whose products may cancel. If dense, compress them to meet sparse columns."""
    return np.flatnonzero(space.gamma * space.norms.astype(np.float64) > space.safe_exponent)


@helper_by_type
def _distance_rows(space: Any, chosen: Any, columns: Any, out: Any) -> Compiled:
    def codes(space: Any, chosen: Any, columns: Any, out: Any) -> None:
        multiply(space.rows, chosen, columns.packed, out)
        _add_norms(space, chosen, columns, out)

    def dense(space: Any, chosen: Any, columns: Any, out: Any) -> None:
        if space.cancels:
            _subtract_panels(space.rows, chosen, columns.packed, out)
        else:
            multiply(space.rows, chosen, columns.packed, out)
            _add_norms(space, chosen, columns, out)

    def compressed(space: Any, chosen: Any, columns: Any, out: Any) -> None:
        multiply(space.rows, chosen, columns.packed, out)
        _add_norms(space, chosen, columns, out)
        if space.cancels:
            _subtract_close_pairs(space, chosen, columns, out)

    def mixed(space: Any, chosen: Any, columns: Any, out: Any) -> None:
        for r, i in enumerate(chosen):
            out[r] = 0
            for j, other in enumerate(columns.chosen):
                out[r, j] = row_dot(columns.rows, other, space.rows[i])
        _add_norms(space, chosen, columns, out)

    if not is_dense(space[0]):
        return compressed
    if columns[0].instance_class is not Panels:
        return mixed
    return codes if out.dtype.name == "int32" else dense


@helper_by_type
def own_term(space: Any, i: Any) -> Compiled:
    if is_dense(space[0]) and space[0].dtype.name == "uint32":
        return lambda space, i: space.norms[i] - 2 * shortfall(space.rows, i)
    return lambda space, i: space.norms[i]


@helper
def _from_products(norms: Any, own: Any, products: Any) -> Any:
    products = simd.cast(products, norms)
    return simd.maximum(0, norms + own - (products + products))


@helper
def _add_norms(space: Space, chosen: np.ndarray, columns: PackedColumns, out: np.ndarray) -> None:
    """Turn products into distances. Those that overflow may come out as NaN."""
    for r, i in enumerate(chosen):
        own = own_term(space, i)
        for j in range(0, len(columns.norms), LANES):
            norms, products = simd.load(columns.norms, j), simd.load(out, (r, j))
            simd.store(out, (r, j), _from_products(norms, own, products))


@helper
def _subtract_close_pairs(space: Space, chosen: np.ndarray, columns: Any, out: np.ndarray) -> None:
    """Rounding is harmless while it is small beside either the distance or the kernel's width."""
    for r, i in enumerate(chosen):
        for j, other in enumerate(columns.chosen):
            least = (space.norms[i] + columns.norms[j]) / (2 * space.safe_exponent)
            if not (out[r, j] > least or least * space.gamma <= 1):
                out[r, j] = distance2(space.rows, i, columns.rows, other)


@helper
def _add_square(value: float, lanes: Any, total: Any) -> Any:
    gaps = lanes - value
    return simd.fma(gaps, gaps, total)


@helper
def _subtracted_tile(rows: np.ndarray, six: Any, panels: np.ndarray, p: int) -> Any:
    a = b = c = d = e = f = simd.cast(0, panels)
    for column in range(np.uint64(rows.shape[1])):
        lanes = simd.load(panels, (p, column, 0))
        a = _add_square(rows[six[0], column], lanes, a)
        b = _add_square(rows[six[1], column], lanes, b)
        c = _add_square(rows[six[2], column], lanes, c)
        d = _add_square(rows[six[3], column], lanes, d)
        e = _add_square(rows[six[4], column], lanes, e)
        f = _add_square(rows[six[5], column], lanes, f)
    return a, b, c, d, e, f


@helper
def _subtract_panels(rows: np.ndarray, chosen: np.ndarray, packed: Panels, out: np.ndarray) -> None:
    panels = packed.values
    for group in range(0, len(panels), packed.group):
        for first in range(0, len(chosen), TILE_ROWS):
            six = tile_rows(chosen, first)
            for p in range(group, min(group + packed.group, len(panels))):
                store_tile(
                    out, first, len(chosen) - first, p, _subtracted_tile(rows, six, panels, p)
                )


@helper
def _multiplied_tile(space: Space, six: Any, terms: np.ndarray, columns: Any, p: int) -> Any:
    panels, norms = columns.packed.values, simd.load(columns.norms, p * LANES)
    zero = simd.cast(0, panels)
    tile = zero, zero, zero, zero, zero, zero
    for column in range(np.uint64(panels.shape[1])):
        tile = add_column(space.rows, six, column, simd.load(panels, (p, column, 0)), tile)
    return (
        _from_products(norms, terms[0], tile[0]),
        _from_products(norms, terms[1], tile[1]),
        _from_products(norms, terms[2], tile[2]),
        _from_products(norms, terms[3], tile[3]),
        _from_products(norms, terms[4], tile[4]),
        _from_products(norms, terms[5], tile[5]),
    )


@helper_by_type
def distance_tile(space: Any, six: Any, terms: Any, columns: Any, p: Any) -> Compiled:
    """`distance_rows` in registers, for six dense rows with these `own_term`s, and one panel."""

    def floats(space: Any, six: Any, terms: Any, columns: Any, p: int) -> Any:
        if space.cancels:
            return _subtracted_tile(space.rows, six, columns.packed.values, p)
        return _multiplied_tile(space, six, terms, columns, p)

    if terms.dtype.name == "int32":
        return lambda space, six, terms, columns, p: _multiplied_tile(space, six, terms, columns, p)
    return floats
