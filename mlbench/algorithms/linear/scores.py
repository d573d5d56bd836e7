"""Rows times weight vectors. A sparse row and its dense copy give the same bits."""

from typing import Any

import numpy as np

from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import TILE_ROWS, Panels, grouped, multiply, padded, tile_rows
from mlbench.kernels.rows import Rows, is_dense, row_cost, row_dot
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.lanes import to_panels
from mlbench.kernels.vectors.simd import LANES


def as_panels(columns: np.ndarray, dtype: Any) -> Panels:
    """The columns of a (width, vectors) array, ready for `products.multiply`."""
    return grouped(to_panels(columns, dtype))


def linear_scores(rows: Rows, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """Shape (rows, models), in the rows' type."""
    count, models = rows.shape[0], len(coef)
    if models == 1:
        out = dot_products(rows, coef[0].astype(rows.dtype))
    else:
        out, cost = np.empty((count, padded(models)), rows.dtype), 4 * row_cost(rows) * models
        if models:
            panels = as_panels(coef.T, rows.dtype)
            over_range(_many_models, count, rows, np.arange(count), panels, out, cost=cost)
    return out[:, :models] + intercept.astype(rows.dtype)


def dot_products(rows: Rows, vector: np.ndarray) -> np.ndarray:
    """Shape (rows, 1), in the vector's type."""
    chosen, out = np.arange(rows.shape[0]), np.empty((rows.shape[0], 1), vector.dtype)
    over_range(_one_model, len(out), rows, chosen, vector, out, cost=4 * row_cost(rows))
    return out


def _many_models(
    rows: Rows, chosen: np.ndarray, panels: Panels, out: np.ndarray, start: int, stop: int
) -> None:
    multiply(rows, chosen[start:stop], panels, out[start:stop])


@kernel
def _one_model(
    rows: Rows, chosen: np.ndarray, vector: np.ndarray, out: np.ndarray, start: int, stop: int
) -> None:
    _dots(rows, chosen[start:stop], vector, out[start:stop])


@helper
def _add_three(rows: np.ndarray, three: Any, column: np.uint64, weight: float, sums: Any) -> Any:
    return (
        sums[0] + rows[three[0], column] * weight,
        sums[1] + rows[three[1], column] * weight,
        sums[2] + rows[three[2], column] * weight,
    )


@helper_by_type
def _dots(rows: Any, chosen: Any, vector: Any, out: Any) -> Compiled:
    """Summed in column order. Dense rows go six at a time, so that no sum waits for the last."""

    def dense(rows: Any, chosen: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
        zero = vector.dtype.type(0)
        for first in range(0, len(chosen), TILE_ROWS):
            six = tile_rows(chosen, first)
            upper = lower = (zero, zero, zero)
            for column in range(np.uint64(len(vector))):
                upper = _add_three(rows, six[:3], column, vector[column], upper)
                lower = _add_three(rows, six[3:], column, vector[column], lower)
            for r in range(min(TILE_ROWS, len(chosen) - first)):
                out[first + r, 0] = (upper + lower)[r]

    def compressed(rows: Any, chosen: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
        for r in range(len(chosen)):
            out[r, 0] = row_dot(rows, chosen[r], vector)

    return dense if is_dense(rows) else compressed


def winners(scores: np.ndarray) -> np.ndarray:
    """`scores.argmax(axis=1)`, which NumPy is slow at for short rows."""
    best = np.empty(len(scores), np.intp)
    _winners(scores, best)
    return best


@kernel
def _winners(scores: np.ndarray, best: np.ndarray) -> None:
    for i in range(len(scores)):
        row = scores[i]
        top, winner = simd.cast(row[0], row), simd.cast(0, np.int32)
        for at in range(0, len(row), LANES):
            some, places = simd.load_first(row, at, len(row) - at), simd.positions() + at
            better = (some > top) & (places < len(row))
            top, winner = simd.select(better, some, top), simd.select(better, places, winner)
        best[i] = simd.smallest(simd.select(top == simd.largest(top), winner, len(row)))
