"""Blocks of the RBF kernel exp(−gamma·‖a − b‖²), with rows in the form that is quickest for them.

Values are float32, as in LIBSVM, unless float64 is asked for. Rows are integer codes where those
lose nothing. Otherwise they are narrowed, centred or widened, as their products allow.
"""

from typing import Any

import numpy as np

from mlbench.kernels.codes import encode_on_grid
from mlbench.kernels.distances import PackedColumns, Space, distance_rows, product_type, space_of
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.rows import Rows, as_matrix, as_rows, squared_norms
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.elementary import exp
from mlbench.kernels.vectors.simd import LANES

# Of gamma·step². A much coarser grid would take for rounding what the kernel can tell apart.
_COARSEST_GRID = 100
# Of gamma·‖row‖², for rows rounded to float32. Products lose digits in proportion to it, and
# differences to its square root.
_NARROWED_EXPONENT = 64.0
_BATCH = 96


def rbf_spaces(gamma: float, *row_sets: Rows, value_type: Any = np.float32) -> list[Space]:
    """A space for each set of rows, such that any two can meet in `kernel_rows`."""
    dense = [rows for rows in row_sets if isinstance(rows, np.ndarray)]
    if dense and (on_grid := encode_on_grid(*dense)):
        code_sets, step = on_grid
        if (code_gamma := float(gamma * step**2)) <= _COARSEST_GRID:
            return [Space(*codes, code_gamma) for codes in code_sets]

    def spaces_of(matrices: list[Any]) -> list[Space]:
        sets = map(as_rows, matrices)
        spaces = [space_of(rows, squared_norms(rows), gamma, value_type) for rows in sets]
        cancels = any(space.cancels for space in spaces)
        return [space._replace(cancels=cancels) for space in spaces]

    dtype = product_type(gamma, np.result_type(value_type, *(rows.dtype for rows in row_sets)))
    matrices = [as_matrix(rows).astype(dtype, copy=False) for rows in row_sets]
    spaces = spaces_of(matrices)
    largest = max(gamma * space.norms.max(initial=0) for space in spaces)
    is_wide = dtype.itemsize > np.dtype(value_type).itemsize
    is_near = largest <= _NARROWED_EXPONENT**2 and product_type(gamma, value_type) == value_type
    if dense and is_wide and is_near:
        narrow = spaces_of([matrix.astype(value_type) for matrix in matrices])
        facts = _NARROWED_EXPONENT, bool(largest > _NARROWED_EXPONENT), True
        return [Space(one.rows, one.norms, gamma, *facts) for one in narrow]
    if not spaces[0].cancels:
        return spaces
    if not dense:
        return spaces_of([matrix.astype(np.float64, copy=False) for matrix in matrices])
    mean = dense[0].mean(axis=0, dtype=np.float64).astype(dtype)
    centred = spaces_of([matrix - mean for matrix in matrices])
    # Centring rounds the rows that it leaves far out, so they are subtracted as they were.
    return spaces if centred[0].cancels else centred


def value_errors(space: Space, chosen: np.ndarray, value_type: Any) -> float | np.ndarray:
    """About the most that rounding changes a kernel value of each chosen row."""
    stored = float(np.finfo(value_type).eps)
    subtracted = space.cancels and isinstance(space.rows, np.ndarray)
    if space.norms.dtype.kind == "i" or (subtracted and not space.is_rounded):
        return stored
    exponents = space.gamma * space.norms[chosen]
    exponents = np.sqrt(exponents) if subtracted else np.minimum(exponents, space.safe_exponent)
    return stored + np.finfo(space.norms.dtype).eps * exponents


def new_distances(columns: PackedColumns) -> np.ndarray:
    """One thread's working space for `kernel_rows`."""
    return aligned_empty((_BATCH, len(columns.norms)), columns.norms.dtype)


@kernel
def kernel_rows(
    space: Space,
    chosen: np.ndarray,
    columns: PackedColumns,
    distances: np.ndarray,
    out: np.ndarray,
    places: np.ndarray,
) -> None:
    """out[places[r], j] = K(row chosen[r], column j), also for the columns that are padding."""
    for first in range(0, len(chosen), len(distances)):
        batch = chosen[first : first + len(distances)]
        distance_rows(space, batch, columns, distances)
        for r in range(len(batch)):
            place = places[first + r]
            for j in range(0, len(columns.norms), LANES):
                exponents = exponents_of(simd.load(distances, (r, j)), space.gamma, out)
                simd.store(out, (place, j), exp(exponents))


@helper_by_type
def exponents_of(distances2: Any, gamma: Any, out: Any) -> Compiled:
    if distances2.dtype.bitwidth == 64:  # either factor alone might overflow float32
        return lambda distances2, gamma, out: simd.cast(distances2 * -gamma, out)
    return lambda distances2, gamma, out: simd.cast(distances2, out) * -gamma
