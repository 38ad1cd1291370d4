"""A matrix's transpose, moved in squares that are turned in registers."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from tailrex.data.ragged import Array
from tailrex.kernels.simd import address, aligned

_SIDE = 8


@njit(cache=True, nogil=True)
def transposed(matrix: Array) -> Array:
    rows, columns = matrix.shape
    result = aligned(matrix.size).reshape(columns, rows)
    for top in range(0, rows, 2 * _SIDE):  # two squares fill a line of the cache
        for first in range(0, columns, _SIDE):
            for row in range(top, min(top + 2 * _SIDE, rows), _SIDE):
                if row + _SIDE <= rows and first + _SIDE <= columns:
                    _transpose_square(matrix, row * columns + first, columns, result, first * rows + row, rows)
                    continue
                for each in range(row, min(row + _SIDE, rows)):
                    for column in range(first, min(first + _SIDE, columns)):
                        result[column, each] = matrix[each, column]
    return result


@intrinsic
def _transpose_square(_: Any, source: Any, at: Any, stride: Any, target: Any, place: Any, target_stride: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        line, half = ir.VectorType(ir.FloatType(), _SIDE), _SIDE // 2

        def pointer(kind: Any, index: int, array: Any, first: Any, step: Any) -> Any:
            offset = builder.add(first, builder.mul(step, step.type(index)))
            return builder.bitcast(address(context, builder, kind, array, offset), line.as_pointer())

        def zipped(one: Any, other: Any, first: int) -> Any:
            order = [lane + side for lane in range(first, first + half) for side in (0, _SIDE)]
            return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), _SIDE)(order))

        lines = [builder.load(pointer(source, index, *values[:3]), align=4, typ=line) for index in range(_SIDE)]
        for _ in range(_SIDE.bit_length() - 1):  # each perfect shuffle moves a bit from the row into the column
            lines = [zipped(lines[index], lines[index + half], first) for index in range(half) for first in (0, half)]
        for index, each in enumerate(lines):
            builder.store(each, pointer(target, index, *values[3:]), align=4)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), build
