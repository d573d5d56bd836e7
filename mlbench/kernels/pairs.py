"""Products of int16 codes, held two to an int32: twice the multiply-adds of float32 a cycle.

With VNNI, bytes that are held four to a uint32 double that again. The portable form gives the same
bits as a CPU's own instructions.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mlbench.kernels import cpu
from mlbench.kernels.jit import Compiled, helper_by_type
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.ir import LANES, Vector, emit_call, emit_lanes

_PAIRS = Vector(types.int32)
_QUADS = Vector(types.uint32)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_WORDS = ir.VectorType(ir.IntType(16), 2 * LANES)
_SUMS = ir.VectorType(ir.IntType(32), LANES)


def _emit_avx512(builder: Any, a: Any, b: Any) -> Any:
    return emit_call(builder, "llvm.x86.avx512.pmaddw.d.512", _SUMS, a, b)


def _emit_avx2(builder: Any, a: Any, b: Any) -> Any:
    half = ir.VectorType(_SUMS.element, LANES // 2)
    low, high = (
        emit_call(
            builder,
            "llvm.x86.avx2.pmadd.wd",
            half,
            *(emit_lanes(builder, words, words, range(at, at + LANES)) for words in (a, b)),
        )
        for at in (0, LANES)
    )
    return emit_lanes(builder, low, high, range(LANES))


def _emit_portable(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.VectorType(_SUMS.element, 2 * LANES)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    even, odd = (emit_lanes(builder, products, products, range(at, 2 * LANES, 2)) for at in (0, 1))
    return builder.add(even, odd)


_emit = _emit_avx512 if cpu.HAS_AVX512 else _emit_avx2 if cpu.HAS_AVX2 else _emit_portable


@intrinsic
def pair_dot(typing: Any, a: Any, b: Any) -> Any:
    """In each lane, low * low + high * high of two int32 vectors' signed halves."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit(builder, *(builder.bitcast(value, _WORDS) for value in values))

    return _PAIRS(_PAIRS, _PAIRS), emit


@intrinsic
def quad_dot(typing: Any, unsigned: Any, signed: Any, total: Any) -> Any:
    """total + the four products of bytes in each lane. Only for a CPU that `HAS_VNNI`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = (builder.bitcast(value, _BYTES) for value in values[:2])
        return emit_call(builder, "llvm.x86.avx512.vpdpbusd.512", _SUMS, values[2], a, b)

    return _QUADS(_QUADS, _QUADS, _QUADS), emit


@helper_by_type
def multiply_add(a: Any, b: Any, total: Any) -> Compiled:
    """total + a * b for a number or vector `a` and a vector `b`: floats, codes or bytes."""
    if b == _QUADS:
        return lambda a, b, total: quad_dot(simd.cast(a, b), b, total)
    if b == _PAIRS:
        return lambda a, b, total: total + pair_dot(simd.cast(a, b), b)
    return lambda a, b, total: simd.fma(simd.cast(a, b), b, total)
