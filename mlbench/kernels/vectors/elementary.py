"""exp, log and cos of float32 or float64 vectors, to a few units in the last place.

Each splits off what is exact (a power of two, whole turns) and sums a Taylor series on the rest.
"""

import math
from typing import Any

import numpy as np

from mlbench.kernels.jit import Compiled, helper, helper_by_type
from mlbench.kernels.vectors import simd

_LN2 = math.log(2)
# ln 2 in two parts. The first is so short that its product with an exponent is exact.
_LN2_HIGH, _LN2_LOW = 355 / 512, -2.1219444005469058e-4


@helper
def _polynomial(x: Any, coefficients: tuple[float, ...]) -> Any:
    total = simd.cast(coefficients[-1], x)
    for power in range(len(coefficients) - 2, -1, -1):
        total = simd.fma(total, x, coefficients[power])
    return total


def _format(vector: Any) -> tuple[Any, Any, int, int]:
    """The float type, the integer type as wide, the fraction's bits and the exponent's bias."""
    if vector.dtype.bitwidth == 32:
        return np.float32, np.int32, 23, 127
    return np.float64, np.int64, 52, 1023


@helper_by_type
def exp(x: Any) -> Compiled:
    """Zero well before the result would be subnormal, which is slow to compute with."""
    real, whole, fraction, bias = _format(x)
    series = tuple(1 / math.factorial(n) for n in range(8 if real is np.float32 else 14))
    lowest, highest = -0.75 * bias * _LN2, bias * _LN2
    # Adding this rounds to a whole number, and leaves the biased exponent in the lowest bits.
    shifter = 1.5 * 2.0**fraction + bias

    def vector_exp(x: Any) -> Any:
        held = simd.maximum(lowest, simd.minimum(highest, x))
        shifted = simd.fma(held, 1 / _LN2, shifter)
        twos = shifted - shifter
        rest = simd.fma(twos, -_LN2_LOW, simd.fma(twos, -_LN2_HIGH, held))
        scale = simd.reinterpret(simd.reinterpret(shifted, whole) << fraction, real)
        return simd.select(x < lowest, 0, _polynomial(rest, series) * scale)

    return vector_exp


@helper_by_type
def log(x: Any) -> Compiled:
    """For positive, normal numbers."""
    real, whole, fraction, _ = _format(x)
    series = tuple(2 / (2 * n + 1) for n in range(5 if real is np.float32 else 11))
    root_half = int(np.array(0.5**0.5, real).view(whole))

    def vector_log(x: Any) -> Any:
        word = simd.reinterpret(x, whole)
        twos = (word - root_half) >> fraction
        rest = simd.reinterpret(word - (twos << fraction), real)
        ratio = (rest - 1) / (rest + 1)
        exponent = simd.cast(simd.cast(twos, np.int32), x)
        return simd.fma(exponent, _LN2, ratio * _polynomial(ratio * ratio, series))

    return vector_log


@helper_by_type
def cos_turns(turns: Any) -> Compiled:
    """cos(2π · turns)."""
    terms = 7 if turns.dtype.bitwidth == 32 else 12
    series = tuple(
        (-1) ** n * math.tau ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(terms)
    )

    def vector_cos(turns: Any) -> Any:
        to_quarter = 0.25 - simd.absolute(turns - simd.nearest_whole(turns))
        return to_quarter * _polynomial(to_quarter * to_quarter, series)

    return vector_cos
