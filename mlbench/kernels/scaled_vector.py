"""Weights held as scale · values, with a running norm.

Shrinking them changes one number, and adding a row costs only its non-zeros. The norm follows
from the dot product that a learner has just taken: ‖w + ax‖² = ‖w‖² + 2a·(w·x) + a²‖x‖².
Several vectors may share one scale, and the norm is then that of them all.

Shalev-Shwartz, Singer, Srebro and Cotter, "Pegasos", Mathematical Programming 127, 2011.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import Compiled, helper, helper_by_type
from mlbench.kernels.products import aligned_zeros
from mlbench.kernels.rows import row_add, row_dot
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.lanes import from_panels, lanes_add, lanes_dot, zero_panels
from mlbench.kernels.vectors.simd import LANES

_SCALE, _NORM2 = 0, 1
# Outside this range the scale is folded into the values, before they overflow or vanish.
_SMALLEST_SCALE, _LARGEST_SCALE = 1e-9, 1e9


class ScaledVector(NamedTuple):
    values: np.ndarray  # (vectors, width), or side by side as in `lanes`
    state: np.ndarray  # the scale and the squared norm, in float64


def zeros(vectors: int, width: int, dtype: Any, side_by_side: bool = False) -> ScaledVector:
    """Side by side suits several vectors and sparse or short rows."""
    if side_by_side:
        values = zero_panels(vectors, width, dtype)
    else:
        values = aligned_zeros((vectors, width), dtype)
    return ScaledVector(values, np.array([1.0, 0.0]))


def to_array(weights: ScaledVector, vectors: int) -> np.ndarray:
    """The plain float64 weights, of shape (vectors, width)."""
    values = weights.values
    return weights.state[_SCALE] * (values if values.ndim == 2 else from_panels(values, vectors).T)


@helper
def norm2(weights: ScaledVector) -> float:
    return weights.state[_NORM2]


@helper
def multiply(weights: ScaledVector, factor: float) -> None:
    """weights *= factor, which may be zero or negative."""
    scale = weights.state[_SCALE] * factor
    weights.state[_SCALE] = scale
    weights.state[_NORM2] *= factor * factor
    if not _SMALLEST_SCALE < abs(scale) < _LARGEST_SCALE:
        values, total = weights.values.flat, 0.0
        for at in range(weights.values.size):
            values[at] *= scale
            total += np.float64(values[at]) ** 2
        weights.state[_SCALE], weights.state[_NORM2] = 1.0, total


@helper_by_type
def dot(weights: Any, rows: Any, i: Any, products: Any) -> Compiled:
    """products[k] = vector k · row i. `products` is whole SIMD vectors long."""

    def apart(weights: Any, rows: Any, i: int, products: np.ndarray) -> None:
        for k in range(len(weights.values)):
            products[k] = weights.state[_SCALE] * row_dot(rows, i, weights.values[k])

    def side_by_side(weights: Any, rows: Any, i: int, products: np.ndarray) -> None:
        for p in range(len(weights.values)):
            sums = lanes_dot(rows, i, weights.values, p)
            simd.store(products, p * LANES, sums * weights.state[_SCALE])

    return apart if weights[0].ndim == 2 else side_by_side


@helper_by_type
def add(weights: Any, rows: Any, i: Any, amounts: Any, products: Any, row_norm2: Any) -> Compiled:
    """vector k += amounts[k] · row i, given what `dot` has just left in `products`."""

    def apart(weights: Any, rows: Any, i: int, amounts: Any, products: Any, row_norm2: Any) -> None:
        inverse = 1 / weights.state[_SCALE]
        for k in range(len(weights.values)):
            if amounts[k] != 0:
                amount = amounts.dtype.type(amounts[k] * inverse)
                row_add(rows, i, amount, weights.values[k])
                weights.state[_NORM2] += amounts[k] * (2 * products[k] + amounts[k] * row_norm2)

    def side_by_side(
        weights: Any, rows: Any, i: int, amounts: Any, products: Any, row_norm2: Any
    ) -> None:
        inverse = 1 / weights.state[_SCALE]
        for p in range(len(weights.values)):
            some = simd.load(amounts, p * LANES)
            lanes_add(rows, i, some * inverse, weights.values, p)
            growth = some * simd.fma(some, row_norm2, 2 * simd.load(products, p * LANES))
            weights.state[_NORM2] += simd.total(growth)

    return apart if weights[0].ndim == 2 else side_by_side
