"""Explicit vectors for kernels: 16 lanes of one number type, held in registers.

Everything here is target-independent LLVM, which becomes one AVX-512 register, two AVX2 ones or
four NEON ones. Lanes are summed in the same order on every CPU. Vectors take `+ - * / & | ^ << >>`
and comparisons, with each other or with a number. A place in a C-contiguous array is an index or
a tuple of indices, never negative; with NUMBA_BOUNDSCHECK=1 all 16 lanes are checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin

from mlbench.kernels.vectors.ir import (
    I32,
    LANES,
    Mask,
    Vector,
    addressable,
    emit_call,
    emit_convert,
    emit_first_lanes,
    emit_lanes,
    emit_lanes_at,
    type_suffix,
)


@intrinsic
def load(typing: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(emit_lanes_at(context, builder, signature, values), align=1)

    return (Vector(array.dtype)(array, place), emit) if addressable(array, place) else None


@intrinsic
def load_first(typing: Any, array: Any, place: Any, count: Any) -> Any:
    """Up to `count` lanes; the rest are zero, and their memory is not touched."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        span, mask = emit_first_lanes(builder, values[2])
        address = emit_lanes_at(context, builder, signature, values, span)
        name = f"llvm.masked.load.{type_suffix(kind)}.p0"
        return emit_call(builder, name, kind, address, I32(1), mask, ir.Constant(kind, None))

    signature = Vector(array.dtype)(array, place, types.int64)
    return (signature, emit) if addressable(array, place) else None


@intrinsic
def store(typing: Any, array: Any, place: Any, vector: Any) -> Any:
    """Write all lanes, converted to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = emit_convert(context, builder, values[2], vector, Vector(array.dtype))
        builder.store(value, emit_lanes_at(context, builder, signature, values), align=1)

    return (types.void(array, place, vector), emit) if addressable(array, place) else None


@intrinsic
def store_first(typing: Any, array: Any, place: Any, vector: Any, count: Any) -> Any:
    """Write up to `count` lanes, converted to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = emit_convert(context, builder, values[2], vector, Vector(array.dtype))
        span, mask = emit_first_lanes(builder, values[3])
        address = emit_lanes_at(context, builder, signature, values, span)
        name = f"llvm.masked.store.{type_suffix(value.type)}.p0"
        emit_call(builder, name, ir.VoidType(), value, address, I32(1), mask)

    signature = types.void(array, place, vector, types.int64)
    return (signature, emit) if addressable(array, place) else None


@intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Ask for a cache line ahead of its use. Harmless past the array's end."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = emit_lanes_at(context, builder, signature, values, cgutils.intp_t(0))
        address = builder.bitcast(address, cgutils.voidptr_t)
        emit_call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))

    return (types.void(array, place), emit) if addressable(array, place) else None


@intrinsic
def cast(typing: Any, value: Any, like: Any) -> Any:
    """A number or vector as a vector of the type of `like`: an array, a vector or `np.float32`."""
    target = Vector(like.instance_type if isinstance(like, types.NumberClass) else like.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_convert(context, builder, values[0], value, target)

    return target(value, like), emit


@intrinsic
def reinterpret(typing: Any, vector: Any, like: Any) -> Any:
    """The same bits as another type of the same width, such as `np.int32`."""
    target = Vector(like.instance_type)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(target))

    return target(vector, like), emit


@intrinsic
def positions(typing: Any) -> Any:
    """0 to 15, as int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(ir.VectorType(I32, LANES), list(range(LANES)))

    return Vector(types.int32)(), emit


@intrinsic
def lane(typing: Any, vector: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, types.int64), emit


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A comparison's result as an integer, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(Mask), emit


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit. `word &= word - 1` then clears it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), emit


@intrinsic
def bit_length(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(values[0].type(64), builder.ctlz(values[0], cgutils.false_bit))

    return types.int64(types.int64), emit


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), emit


def _lanewise(operands: tuple[Any, ...], make: Callable[..., Any], result: Any = None) -> Any:
    """Type an operation on vectors of one type, among which numbers are broadcast."""
    kinds = {operand for operand in operands if isinstance(operand, Vector)}
    if len(kinds) != 1:
        return None
    kind = kinds.pop()

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [emit_convert(context, builder, v, of, kind) for v, of in zip(values, operands)]
        return make(builder, kind.dtype, *vectors)

    return (result or kind)(*operands), emit


def _compare(builder: Any, dtype: Any, sign: str, a: Any, b: Any) -> Any:
    if isinstance(dtype, types.Float):
        return (builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered)(sign, a, b)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(sign, a, b)


def _smaller(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, dtype, "<", a, b), a, b)


def _larger(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, dtype, ">", a, b), a, b)


def _instruction(on_floats: str, on_signed: str, on_unsigned: str = "") -> Callable[..., Any]:
    def make(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, on_floats)(a, b)
        name = on_signed if getattr(dtype, "signed", True) else on_unsigned or on_signed
        return getattr(builder, name)(a, b)

    return make


def _binary(make: Callable[..., Any], result: Any = None) -> Any:
    return intrinsic(lambda typing, a, b: _lanewise((a, b), make, result))


def _unary(name: str) -> Any:
    def make(builder: Any, dtype: Any, a: Any) -> Any:
        return emit_call(builder, f"llvm.{name}.{type_suffix(a.type)}", a.type, a)

    return intrinsic(lambda typing, a: _lanewise((a,), make))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            low = emit_lanes(builder, vector, vector, range(half))
            high = emit_lanes(builder, vector, vector, range(half, 2 * half))
            vector = combine(builder, signature.return_type, low, high)
        return builder.extract_element(vector, I32(0))

    return intrinsic(lambda typing, vector: (vector.dtype(vector), emit))


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once on CPUs that can."""

    def make(builder: Any, dtype: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        return emit_call(builder, f"llvm.fmuladd.{type_suffix(kind)}", kind, *vectors)

    return _lanewise((a, b, c), make)


@intrinsic
def select(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    kind = chosen if isinstance(chosen, Vector) else otherwise

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = emit_convert(context, builder, values[1], chosen, kind)
        second = emit_convert(context, builder, values[2], otherwise, kind)
        return builder.select(values[0], first, second)

    return kind(Mask, chosen, otherwise), emit


def _halves(first: int) -> Any:
    """One half of a vector, followed by the same half of another."""
    chosen = [*range(first, first + LANES // 2), *range(LANES + first, first + 3 * LANES // 2)]
    return _binary(lambda builder, dtype, a, b: emit_lanes(builder, a, b, chosen))


low_halves = _halves(0)
high_halves = _halves(LANES // 2)
minimum = _binary(_smaller)
maximum = _binary(_larger)
absolute = _unary("fabs")
sqrt = _unary("sqrt")
nearest_whole = _unary("rint")
total = _reduction(_instruction("fadd", "add"))
smallest = _reduction(_smaller)
largest = _reduction(_larger)


def _define_operator(name: str, typed: Callable[..., Any]) -> None:
    """Emitted in place. An `overload` would compile a function for each pair of types."""

    class Template(AbstractTemplate):
        def generic(self, operands: Any, keywords: Any) -> Any:
            found = typed(None, *map(types.unliteral, operands)) if len(operands) == 2 else None
            return found and found[0]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return typed(None, *signature.args)[1](context, builder, signature, values)

    scalars = types.Number, types.Boolean
    pairs = [
        (Vector, Vector),
        *((Vector, one) for one in scalars),
        *((one, Vector) for one in scalars),
    ]
    for spelling in (f"__{name}__", f"__i{name}__"):
        if function := getattr(operator, spelling, None):
            infer_global(function)(Template)
            for pair in pairs:
                lower_builtin(function, *pair)(emit)


def _comparison(sign: str) -> Any:
    return _binary(lambda builder, dtype, a, b: _compare(builder, dtype, sign, a, b), Mask)


for _name, _operation in {
    "add": _binary(_instruction("fadd", "add")),
    "sub": _binary(_instruction("fsub", "sub")),
    "mul": _binary(_instruction("fmul", "mul")),
    "truediv": _binary(_instruction("fdiv", "")),
    "and": _binary(_instruction("", "and_")),
    "or": _binary(_instruction("", "or_")),
    "xor": _binary(_instruction("", "xor")),
    "lshift": _binary(_instruction("", "shl")),
    "rshift": _binary(_instruction("", "ashr", "lshr")),
    "lt": _comparison("<"),
    "le": _comparison("<="),
    "gt": _comparison(">"),
    "ge": _comparison(">="),
    "eq": _comparison("=="),
    "ne": _comparison("!="),
}.items():
    _define_operator(_name, _operation._defn)
