"""A Numba type for 64 floats that live in vector registers, with arithmetic and a few operations besides.

Numba's own vectoriser keeps running sums in memory and tests every short loop for overlap, which costs more than the
arithmetic. LLVM lowers these operations to whatever instructions the CPU has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

from tailrex.data.ragged import Array

LANES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_POINTER = types.CPointer(types.float32)
_ALIGN = ir.IntType(32)(4)

inlined = register_jitable(forceinline=True, _nrt=False)
"""For a kernel's helper that makes no array. Counting references to its arguments would cost more than its work."""


class _Block(types.Type):
    pass


_block = _Block(name="float32x64")
register_model(_Block)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _block if left == right == _block else None)
    lower_builtin(operation, _block, _block)(
        lambda context, builder, signature, operands: getattr(builder, instruction)(*operands, flags=["contract"])
    )


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")


def address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    """For an intrinsic: of the item `offset` in a contiguous array."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    """For an intrinsic: a vector with `value` in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


def _holds_floats(array: Any) -> bool:
    return bool(array == _POINTER or (array.dtype == types.float32 and array.is_c_contig))


def _block_address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    is_bare = array_type == _POINTER
    first = builder.gep(array, [offset]) if is_bare else address(context, builder, array_type, array, offset)
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The block that starts `offset` floats into a contiguous array of any shape. Nothing checks the bounds."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_block_address(context, builder, array, *values), align=4, typ=_VECTOR)

    return (_block(array, types.intp), build) if _holds_floats(array) else None


@intrinsic
def store(_: Any, array: Any, offset: Any, block: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _block_address(context, builder, array, *values[:2]), align=4)

    return (types.void(array, types.intp, _block), build) if _holds_floats(array) else None


def _whole_or_partial(builder: Any, count: Any) -> Any:
    """Without AVX-512, a masked load or store can be many times slower than a plain one."""
    return builder.if_else(builder.icmp_signed(">=", count, count.type(LANES)))


def _first_lanes(builder: Any, count: Any) -> Any:
    integers = ir.VectorType(ir.IntType(32), LANES)
    return builder.icmp_signed("<", integers(list(range(LANES))), broadcast(builder, count, LANES))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """As `load`, but lanes from `count` on are 0, and their memory is not touched."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, found = _block_address(context, builder, array, *values[:2]), []
        with _whole_or_partial(builder, values[2]) as (whole, partial):
            with whole:
                found.append((builder.load(source, align=4, typ=_VECTOR), builder.block))
            with partial:
                arguments = source, _ALIGN, _first_lanes(builder, values[2]), _VECTOR(None)
                found.append((_call(builder, f"llvm.masked.load.v{LANES}f32.p0", _VECTOR, *arguments), builder.block))
        result = builder.phi(_VECTOR)
        for each in found:
            result.add_incoming(*each)
        return result

    return (_block(array, types.intp, types.int32), build) if _holds_floats(array) else None


@intrinsic
def store_first(_: Any, array: Any, offset: Any, count: Any, block: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target, count = _block_address(context, builder, array, *values[:2]), values[2]
        with _whole_or_partial(builder, count) as (whole, partial):
            with whole:
                builder.store(values[3], target, align=4)
            with partial:
                lanes = _first_lanes(builder, count)
                _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), values[3], target, _ALIGN, lanes)

    return (types.void(array, types.intp, types.int32, _block), build) if _holds_floats(array) else None


@intrinsic
def nonzero(_: Any, block: Any) -> Any:
    """A bit for each lane that is not 0."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", values[0], _VECTOR(None)), ir.IntType(LANES))

    return types.uint64(_block), build


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """Its place, or 64 for an empty mask."""
    return types.intp(types.uint64), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(0))


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _block(types.float32), lambda context, builder, _, values: broadcast(builder, values[0], LANES)


@intrinsic
def where_greater(_: Any, left: Any, right: Any, if_greater: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _block(_block, _block, _block, _block), build


@intrinsic
def every_other(_: Any, low: Any, high: Any) -> Any:
    """The even lanes of two blocks that follow each other."""
    even = ir.VectorType(ir.IntType(32), LANES)(list(range(0, 2 * LANES, 2)))
    return _block(_block, _block), lambda context, builder, _, values: builder.shuffle_vector(*values, even)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """A NaN on either side is kept."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_right = builder.or_(builder.fcmp_ordered("<", *values), builder.fcmp_unordered("uno", values[1], values[1]))
        return builder.select(is_right, values[1], values[0])

    return _block(_block, _block), build


@intrinsic
def square_root(_: Any, block: Any) -> Any:
    name = f"llvm.sqrt.v{LANES}f32"
    return _block(_block), lambda context, builder, _, values: _call(builder, name, _VECTOR, *values)


@intrinsic
def total(_: Any, block: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(0)
        return _call(builder, name, zero.type, zero, values[0], fastmath=["reassoc", "nsz"])

    return types.float32(_block), build


@intrinsic
def exp(_: Any, block: Any) -> Any:
    """For lanes of at most 0, as in a softmax. Below -80 it gives 0, which spares the CPU subnormal numbers."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def times_plus(left: Any, right: Any, added: Any) -> Any:
            return builder.fadd(builder.fmul(left, right, flags=["contract"]), added, flags=["contract"])

        def each(number: float) -> Any:
            return _VECTOR([number] * LANES)

        # e^x is 2^n e^rest. Adding 1.5 * 2^23 rounds n into the low bits, from where it is shifted into an exponent.
        rounder, integers = each(1.5 * 2**23 + 127), ir.VectorType(ir.IntType(32), LANES)
        rounded = times_plus(values[0], each(1 / math.log(2)), rounder)
        rest = times_plus(builder.fsub(rounded, rounder), each(-math.log(2)), values[0])
        series = each(1 / math.factorial(6))
        for power in reversed(range(6)):
            series = times_plus(series, rest, each(1 / math.factorial(power)))
        scale = builder.bitcast(builder.shl(builder.bitcast(rounded, integers), integers([23] * LANES)), _VECTOR)
        return builder.select(builder.fcmp_ordered("<", values[0], each(-80)), each(0), builder.fmul(series, scale))

    return _block(_block), build


@inlined
def sigmoid(block: Any) -> Any:
    zero, one = splat(0), splat(1)
    odds = exp(where_greater(block, zero, zero - block, block))
    return where_greater(block, zero, one, odds) / (one + odds)


@intrinsic
def floats_at(_: Any, place: Any) -> Any:
    """The memory at an address, which the caller keeps alive. With it, a kernel can take any number of tensors."""
    kind = ir.FloatType().as_pointer()
    return _POINTER(types.int64), lambda context, builder, _, values: builder.inttoptr(values[0], kind)


@njit(cache=True)
def aligned(size: int) -> Array:
    """Room for `size` floats that starts on a cache line. A block that straddles lines is half as quick to read."""
    room = np.empty(size + 16, np.float32)
    start = -np.int64(room.ctypes.data) // 4 % 16
    return room[start : start + size]


@inlined
def clear(values: Array) -> None:
    for at in range(0, values.size, LANES):
        store_first(values, at, min(values.size - at, LANES), splat(0))


@njit(cache=True)
def zeros(size: int) -> Array:
    """As `aligned`. Unlike `np.zeros`, it starts no threads of its own in a parallel kernel."""
    room = aligned(size)
    clear(room)
    return room


def whole_blocks(size: int) -> int:
    return size + -size % LANES
