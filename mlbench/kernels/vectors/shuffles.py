"""Moving values between lanes. Like `simd`, this is target-independent LLVM."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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


@intrinsic
def compress(typing: Any, vector: Any, mask: Any) -> Any:
    """The chosen lanes, moved to the front in order. The rest are undefined."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        name = f"llvm.experimental.vector.compress.{type_suffix(kind)}"
        return emit_call(builder, name, kind, *values, ir.Constant(kind, ir.Undefined))

    return vector(vector, Mask), emit


@helper
def append(array: Any, count: int, vector: Any, mask: Any) -> int:
    """Put the chosen lanes after the first `count` items, and return the new count.

    `array` needs a vector's length to spare.
    """
    simd.store(array, count, compress(vector, mask))
    return count + simd.count_bits(simd.bits(mask))


@intrinsic
def permute(typing: Any, vector: Any, places: Any) -> Any:
    """Lane i becomes lane `places[i] % 16`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, chosen = values
        chosen = builder.and_(chosen, ir.Constant(chosen.type, [LANES - 1] * LANES))
        result = ir.Constant(source.type, ir.Undefined)
        for lane in map(I32, range(LANES)):
            value = builder.extract_element(source, builder.extract_element(chosen, lane))
            result = builder.insert_element(result, value, lane)
        return result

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
        half = LANES // 2
        low = [lane + side for lane in range(half) for side in (0, LANES)]
        for _ in range(LANES.bit_length() - 1):  # four perfect shuffles are a transposition
            vectors = [
                emit_lanes(builder, a, b, [lane + shift for lane in low])
                for a, b in zip(vectors[:half], vectors[half:])
                for shift in (0, half)
            ]
        for j, vector in enumerate(vectors):
            place = builder.add(values[4], cgutils.intp_t(j)), cgutils.intp_t(0)
            builder.store(vector, address(out, values[3], *place), align=1)

    return types.void(rows, chosen, types.intp, out, types.intp), emit
