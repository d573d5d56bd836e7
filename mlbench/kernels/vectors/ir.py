"""The vector type that `simd` and `pairs` work on, and the LLVM that their operations share."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import models, register_model

LANES = 16
I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


Mask = Vector(types.boolean)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, LANES))


def type_suffix(vector: ir.VectorType) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def emit_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def emit_splat(builder: Any, value: Any, count: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    first = builder.insert_element(empty, value, I32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(I32, count), None))


def emit_lanes(builder: Any, first: Any, second: Any, chosen: Any) -> Any:
    """The lanes `chosen` from two vectors laid end to end."""
    order = ir.Constant(ir.VectorType(I32, len(chosen)), list(chosen))
    return builder.shuffle_vector(first, second, order)


def _address(
    context: Any, builder: Any, kind: Any, array: Any, indices: list[Any], span: Any
) -> Any:
    """A pointer to `span` items that start at `array[indices]` and end within that row."""
    view = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        shape = cgutils.unpack_tuple(builder, view.shape)
        with builder.if_then(builder.icmp_signed(">", span, span.type(0))):
            last = builder.add(indices[-1], builder.sub(span, span.type(1)))
            for index, size in [*zip(indices, shape), (last, shape[-1])]:
                cgutils.do_boundscheck(context, builder, index, size)
    return cgutils.get_item_pointer(context, builder, kind, view, indices)


def emit_lanes_at(context: Any, builder: Any, signature: Any, values: Any, span: Any = None) -> Any:
    """The address named by a call's first two arguments, the array and the place."""
    kind, place = signature.args[:2]
    if isinstance(place, types.BaseTuple):
        typed = list(zip(cgutils.unpack_tuple(builder, values[1]), place))
    else:
        typed = [(values[1], place)]
    indices = [context.cast(builder, index, of, types.intp) for index, of in typed]
    span = cgutils.intp_t(LANES) if span is None else span
    address = _address(context, builder, kind, values[0], indices, span)
    return builder.bitcast(address, context.get_value_type(Vector(kind.dtype)).as_pointer())


def addressable(array: Any, place: Any) -> bool:
    depth = len(place) if isinstance(place, types.BaseTuple) else 1
    return isinstance(array, types.Array) and array.layout == "C" and array.ndim == depth


def emit_convert(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    """A number or a vector, as a vector of the target's type."""
    if not isinstance(source, Vector):
        return emit_splat(builder, context.cast(builder, value, source, target.dtype))
    old, new, kind = source.dtype, target.dtype, context.get_value_type(target)
    if value.type == kind:
        return value
    if isinstance(old, types.Float):
        if isinstance(new, types.Float):
            return (builder.fpext if new.bitwidth > old.bitwidth else builder.fptrunc)(value, kind)
        return (builder.fptosi if new.signed else builder.fptoui)(value, kind)
    signed = getattr(old, "signed", False)
    if isinstance(new, types.Float):
        return (builder.sitofp if signed else builder.uitofp)(value, kind)
    if new.bitwidth < value.type.element.width:
        return builder.trunc(value, kind)
    return (builder.sext if signed else builder.zext)(value, kind)


def emit_first_lanes(builder: Any, count: Any) -> tuple[Any, Any]:
    """`count` clamped to the lanes there are, and the mask of that many."""
    count = emit_call(builder, "llvm.smin.i64", count.type, count, count.type(LANES))
    count = emit_call(builder, "llvm.smax.i64", count.type, count, count.type(0))
    positions = ir.Constant(ir.VectorType(I32, LANES), list(range(LANES)))
    limit = emit_splat(builder, builder.trunc(count, I32))
    return count, builder.icmp_signed("<", positions, limit)
