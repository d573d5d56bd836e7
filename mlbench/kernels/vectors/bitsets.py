"""Sixty-four small unsigned integers at a time, with a bit of one int64 word for each."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mlbench.kernels import cpu
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.ir import (
    I32,
    LANES,
    Vector,
    emit_call,
    emit_lanes,
    emit_lanes_at,
    emit_splat,
)

WORD = 64
_WORD, _BITS = ir.IntType(WORD), ir.VectorType(ir.IntType(1), WORD)


def whole_words(count: int) -> int:
    """`count`, rounded up."""
    return -(-count // WORD) * WORD


def _emit_items(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """The address and the contents of the place that a call's first two arguments name."""
    kind = ir.VectorType(context.get_value_type(signature.args[0].dtype), WORD)
    address = emit_lanes_at(context, builder, signature, values, _WORD(WORD))
    address = builder.bitcast(address, kind.as_pointer())
    return address, builder.load(address, align=1)


@intrinsic
def within(typing: Any, array: Any, place: Any, low: Any, span: Any) -> Any:
    """Which items are from `low` to `low + span`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = _emit_items(context, builder, signature, values)[1]
        lows, spans = (emit_splat(builder, value, WORD) for value in values[2:])
        return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(items, lows), spans), _WORD)

    return types.int64(array, place, array.dtype, array.dtype), emit


@intrinsic
def among(typing: Any, array: Any, place: Any, members: Any) -> Any:
    """Which items, all under 32, are the numbers of bits that are set in `members`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = _emit_items(context, builder, signature, values)[1]
        sets = emit_splat(builder, values[2], WORD)
        shifted = builder.lshr(sets, builder.zext(items, sets.type))
        return builder.bitcast(builder.trunc(shifted, _BITS), _WORD)

    return types.int64(array, place, types.uint32), emit


@intrinsic
def fill_where(typing: Any, array: Any, place: Any, word: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, items = _emit_items(context, builder, signature, values)
        chosen, filling = builder.bitcast(values[2], _BITS), emit_splat(builder, values[3], WORD)
        builder.store(builder.select(chosen, filling, items), address, align=1)

    return types.void(array, place, types.int64, array.dtype), emit


@intrinsic
def _set_bits(typing: Any, word: Any) -> Any:
    """The positions of the set bits, as four vectors. Only for a CPU that `HAS_BYTE_COMPRESS`."""
    four = types.UniTuple(Vector(types.uint32), WORD // LANES)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(ir.IntType(8), WORD)
        positions, chosen = ir.Constant(kind, list(range(WORD))), builder.bitcast(values[0], _BITS)
        name = "llvm.x86.avx512.mask.compress.v64i8"
        packed = emit_call(builder, name, kind, positions, positions, chosen)
        parts = (
            emit_lanes(builder, packed, packed, range(at, at + LANES)) for at in (0, 16, 32, 48)
        )
        widened = [builder.zext(part, ir.VectorType(I32, LANES)) for part in parts]
        return context.make_tuple(builder, four, widened)

    return four(types.int64), emit


def _list_by_vectors(out: np.ndarray, count: int, word: int, first: int) -> None:
    positions = _set_bits(word)
    simd.store(out, count, positions[0] + first)
    if simd.count_bits(word) > LANES:
        simd.store(out, count + LANES, positions[1] + first)
        simd.store(out, count + 2 * LANES, positions[2] + first)
        simd.store(out, count + 3 * LANES, positions[3] + first)


def _list_by_fours(out: np.ndarray, count: int, word: int, first: int) -> None:
    """Writing past the last bit is cheaper than a mispredicted branch."""
    while True:
        for step in range(4):
            out[np.uint64(count + step)] = first + simd.lowest_bit(word)
            word &= word - 1
        count += 4
        if not word:
            break


_list_word = helper(_list_by_vectors if cpu.HAS_BYTE_COMPRESS else _list_by_fours)


@helper
def list_bits(words: np.ndarray, out: np.ndarray) -> int:
    """Write the positions of the set bits, and count them. `out` needs 64 items to spare."""
    count = 0
    for at in range(len(words)):
        word = words[np.uint64(at)]
        _list_word(out, count, word, at * WORD)
        count += simd.count_bits(word)
    return count
