"""Moving values between lanes. Every CPU gets the same result, by the LLVM that suits it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mlbench.kernels import cpu
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.ir import (
    I32,
    LANES,
    Mask,
    emit_call,
    emit_lanes,
    emit_lanes_at,
    type_suffix,
)

_HALF = LANES // 2
# For each mask of eight lanes, the positions of those that are set.
_CHOSEN = np.array(
    [sorted(range(_HALF), key=lambda lane: not mask >> lane & 1) for mask in range(256)], np.uint8
)
_PERMUTES = {"v8i32": "avx2.permd", "v8f32": "avx2.permps"} if cpu.HAS_AVX2 else {}
if cpu.HAS_AVX512:
    _PERMUTES |= {"v16i32": "avx512.permvar.si.512", "v16f32": "avx512.permvar.sf.512"}


def _emit_permute(builder: Any, source: Any, places: Any) -> Any:
    # Left to itself, LLVM reads a vector that is still in memory one lane at a time.
    if (name := _PERMUTES.get(type_suffix(source.type))) is not None:
        return emit_call(builder, f"llvm.x86.{name}", source.type, source, places)
    result = ir.Constant(source.type, ir.Undefined)
    for lane in map(I32, range(source.type.count)):
        value = builder.extract_element(source, builder.extract_element(places, lane))
        result = builder.insert_element(result, value, lane)
    return result


@intrinsic
def _store_chosen(typing: Any, array: Any, place: Any, vector: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, (source, chosen) = emit_lanes_at(context, builder, signature, values), values[2:]
        # LLVM's own form is slow without AVX-512, and crashes on vectors of two registers.
        if cpu.HAS_AVX512 and vector.dtype.bitwidth == 32:
            name = f"llvm.experimental.vector.compress.{type_suffix(source.type)}"
            rest = ir.Constant(source.type, ir.Undefined)
            builder.store(
                emit_call(builder, name, source.type, source, chosen, rest), address, align=1
            )
            return
        table = context.insert_const_bytes(builder.module, _CHOSEN.tobytes(), "chosen_lanes")
        table = builder.bitcast(table, ir.VectorType(ir.IntType(8), _HALF).as_pointer())
        address = builder.bitcast(address, source.type.element.as_pointer())
        for lanes in (range(_HALF), range(_HALF, LANES)):
            bits = builder.bitcast(emit_lanes(builder, chosen, chosen, lanes), ir.IntType(_HALF))
            bits, half = builder.zext(bits, I32), emit_lanes(builder, source, source, lanes)
            places = builder.load(builder.gep(table, [bits]), align=1)
            packed = _emit_permute(builder, half, builder.zext(places, ir.VectorType(I32, _HALF)))
            builder.store(packed, builder.bitcast(address, half.type.as_pointer()), align=1)
            address = builder.gep(address, [builder.ctpop(bits)])

    return types.void(array, place, vector, Mask), emit


@helper
def append(array: Any, count: int, vector: Any, mask: Any) -> int:
    """Put the chosen lanes after the first `count` items, and return the new count.

    `array` needs a vector's length to spare.
    """
    _store_chosen(array, count, simd.cast(vector, array), mask)
    return count + simd.count_bits(simd.bits(mask))


@intrinsic
def permute(typing: Any, vector: Any, places: Any) -> Any:
    """Lane i becomes lane `places[i] % 16`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, chosen = values
        chosen = builder.and_(chosen, ir.Constant(chosen.type, [LANES - 1] * LANES))
        if cpu.HAS_AVX512:
            return _emit_permute(builder, source, chosen)
        # A register holds half a vector, and LLVM would move the lanes one by one.
        halves = range(_HALF), range(_HALF, LANES)
        low, high = (emit_lanes(builder, source, source, lanes) for lanes in halves)
        found = []
        for some in (emit_lanes(builder, chosen, chosen, lanes) for lanes in halves):
            within = builder.and_(some, ir.Constant(some.type, [_HALF - 1] * _HALF))
            both = (_emit_permute(builder, half, within) for half in (low, high))
            found.append(builder.select(builder.icmp_unsigned("==", some, within), *both))
        return emit_lanes(builder, found[0], found[1], range(LANES))

    return vector(vector, places), emit


@helper
def running_sums(vector: Any) -> Any:
    """Each lane plus all those before it."""
    places = simd.positions()
    vector += simd.select(places >= 1, permute(vector, places - 1), 0)
    vector += simd.select(places >= 2, permute(vector, places - 2), 0)
    vector += simd.select(places >= 4, permute(vector, places - 4), 0)
    return vector + simd.select(places >= 8, permute(vector, places - 8), 0)


@helper
def look_up(table: Any, places: Any) -> Any:
    """`table[places]`, for a short table of whole vectors. A gather from memory is slower."""
    found = permute(simd.load(table, 0), places)
    for first in range(LANES, len(table), LANES):
        found = simd.select(places >= first, permute(simd.load(table, first), places), found)
    return found


@intrinsic
def _with_lane(typing: Any, vector: Any, position: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_element(values[0], values[2], values[1])

    return vector(vector, types.int64, vector.dtype), emit


@helper
def gather(array: Any, places: Any) -> Any:
    """`array[places[:16]]`. With under 16 places, the last repeats."""
    found = simd.cast(0, array)
    if len(places) >= LANES:
        for lane in range(LANES):
            found = _with_lane(found, lane, array[np.uint32(places[lane])])
    else:
        for lane in range(LANES):
            found = _with_lane(found, lane, array[np.uint32(places[min(lane, len(places) - 1)])])
    return found


@helper
def gather_run(array: Any) -> Any:
    """The first 16 items of an array that need not be contiguous. With fewer, the last repeats."""
    found = simd.cast(0, array)
    for lane in range(LANES):
        found = _with_lane(found, lane, array[np.uint64(min(lane, len(array) - 1))])
    return found


@helper
def scatter(array: Any, places: Any, vector: Any) -> None:
    """`array[places] = vector`, for up to 16 places."""
    for lane in range(LANES):
        if lane < len(places):
            array[np.uint32(places[lane])] = simd.lane(vector, lane)


@intrinsic
def transpose_tile(typing: Any, rows: Any, chosen: Any, column: Any, out: Any, first: Any) -> Any:
    """out[first + j, i] = rows[chosen[i], column + j], for 16 values of i and of j."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pair = types.UniTuple(types.intp, 2)

        def address(kind: Any, array: Any, *place: Any) -> Any:
            place = context.make_tuple(builder, pair, place)
            return emit_lanes_at(context, builder, types.void(kind, pair), (array, place))

        numbers = context.make_array(chosen)(context, builder, values[1]).data
        vectors = []
        for i in range(LANES):
            row = builder.load(cgutils.gep(builder, numbers, i))
            row = context.cast(builder, row, chosen.dtype, types.intp)
            vectors.append(builder.load(address(rows, values[0], row, values[2]), align=1))
        low = [lane + side for lane in range(_HALF) for side in (0, LANES)]
        for _ in range(LANES.bit_length() - 1):  # four perfect shuffles are a transposition
            vectors = [
                emit_lanes(builder, a, b, [lane + shift for lane in low])
                for a, b in zip(vectors[:_HALF], vectors[_HALF:])
                for shift in (0, _HALF)
            ]
        for j, vector in enumerate(vectors):
            place = builder.add(values[4], cgutils.intp_t(j)), cgutils.intp_t(0)
            builder.store(vector, address(out, values[3], *place), align=1)

    return types.void(rows, chosen, types.intp, out, types.intp), emit
