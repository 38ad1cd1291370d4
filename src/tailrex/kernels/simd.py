"""A Numba type for 64 floats that live in vector registers, with `+`, `-`, `*` and a few operations besides.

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
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tailrex.data.ragged import Array

LANES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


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


def address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    """For an intrinsic: of the item `offset` in a contiguous array."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def _block_address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.bitcast(address(context, builder, array_type, array, offset), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The block that starts `offset` floats into a contiguous array of any shape. Nothing checks the bounds."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_block_address(context, builder, array, *values), align=4, typ=_VECTOR)

    return (_block(array, types.intp), build) if array.dtype == types.float32 and array.is_c_contig else None


@intrinsic
def store(_: Any, array: Any, offset: Any, block: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _block_address(context, builder, array, *values[:2]), align=4)

    return (
        (types.void(array, types.intp, _block), build) if array.dtype == types.float32 and array.is_c_contig else None
    )


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _block(types.float32), build


@intrinsic
def where_greater(_: Any, left: Any, right: Any, if_greater: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _block(_block, _block, _block, _block), build


@intrinsic
def total(_: Any, block: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(reduce, [ir.FloatType()(0), values[0]], fastmath=["reassoc", "nsz"])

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


@njit(cache=True)
def aligned(size: int) -> Array:
    """Room for `size` floats that starts on a cache line. A block that straddles lines is half as quick to read."""
    room = np.empty(size + 16, np.float32)
    start = -np.int64(room.ctypes.data) // 4 % 16
    return room[start : start + size]


def whole_blocks(size: int) -> int:
    return size + -size % LANES
