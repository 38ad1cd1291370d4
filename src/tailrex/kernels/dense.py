"""Matrix products that skip the zeros of their left factor.

After ReLU, dropout and a bag's maximum, most of a layer's inputs and of its gradient are zero. Each 64 numbers of a row
give a mask of the others, and each set bit adds one row of a panel that stays in the first cache. No sum depends on the
other rows or on the threads.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.octets import ONE
from tailrex.kernels.simd import (
    LANES,
    aligned,
    inlined,
    load,
    load_first,
    lowest_bit,
    maximum,
    nonzero,
    splat,
    store,
    store_first,
    zeros,
)
from tailrex.kernels.transpose import transposed

_WIDE = 2 * LANES
_ROWS = 256
_SAMPLED_ROWS = 8


@njit(cache=True, parallel=True, nogil=True)
def affine(left: Array, right: Array, first: int, bias: Array, floor: float) -> Array:
    """`left @ right[:, first : first + len(bias)] + bias`, raised to at least `floor`."""
    result = aligned(len(left) * len(bias)).reshape(len(left), len(bias))
    panels = -(-len(bias) // _WIDE)
    for task in prange(-(-len(left) // _ROWS) * panels):
        part, panel = divmod(np.int64(task), panels)
        top, column = int(part) * _ROWS, int(panel) * _WIDE
        masks = np.empty(min(_ROWS, len(left) - top), np.uint64)
        _multiply(left, right, first, bias, floor, result, top, column, aligned(LANES * _WIDE), masks)
    return result


@inlined
def _multiply(
    left: Array,
    right: Array,
    first: int,
    bias: Array,
    floor: float,
    result: Array,
    top: int,
    column: int,
    panel: Array,
    masks: Array,
) -> None:
    depth, width = left.shape[1], len(bias)
    near, far = width - column, width - column - LANES
    for start in range(0, depth, LANES):
        used, is_last = np.uint64(0), start + LANES >= depth
        for row in range(len(masks)):
            masks[row] = nonzero(load_first(left, (top + row) * depth + start, depth - start))
            used |= masks[row]
        while used:
            index, used = lowest_bit(used), used & (used - ONE)
            at = (start + index) * right.shape[1] + first + column
            store(panel, index * _WIDE, load_first(right, at, near))
            store(panel, index * _WIDE + LANES, load_first(right, at + LANES, far))
        least = splat(floor if is_last else -np.inf)
        for row in range(len(masks)):
            live, at = masks[row], (top + row) * width + column
            if start and not live and not is_last:
                continue
            if start:
                low, high = load_first(result, at, near), load_first(result, at + LANES, far)
            else:
                low, high = load_first(bias, column, near), load_first(bias, column + LANES, far)
            while live:
                index, live = lowest_bit(live), live & (live - ONE)
                value = splat(left[np.uint64(top + row), np.uint64(start + index)])
                low = low + value * load(panel, index * _WIDE)
                high = high + value * load(panel, index * _WIDE + LANES)
            store_first(result, at, near, maximum(low, least))
            store_first(result, at + LANES, far, maximum(high, least))


@njit(cache=True, nogil=True)
def layer_gradients(gradient: Array, inputs: Array, weight: Array, wanted: Array) -> list[Array]:
    """Of a linear layer's weight, its bias [1, outputs], and each range [start, end] of the inputs that is `wanted`."""
    outputs, width = weight.shape
    nothing, d_bias = zeros(max(outputs, width)), np.empty((1, outputs), np.float32)
    for column in range(0, outputs, LANES):
        summed = splat(0)
        for at in range(column, gradient.size, outputs):
            summed = summed + load_first(gradient, at, outputs - column)
        store_first(d_bias, column, outputs - column, summed)
    # Whichever factor has more zeros goes on the left. The sums are the same.
    is_swapped = _sampled_work(inputs, outputs) < _sampled_work(gradient, width)
    first: Any = np.int64(0)  # a literal would have `affine` compiled once more
    left, right = (inputs, gradient) if is_swapped else (gradient, inputs)
    d_weight = affine(transposed(left), right, first, nothing[: right.shape[1]], -np.inf)
    found = [transposed(d_weight) if is_swapped else d_weight, d_bias]
    for start, end in wanted:
        found.append(affine(gradient, weight, start, nothing[: end - start], -np.inf))
    return found


@inlined
def _sampled_work(left: Array, width: int) -> int:
    live = 0
    for row in range(0, len(left), len(left) // _SAMPLED_ROWS + 1):
        for column in range(left.shape[1]):
            live += left[row, column] != 0
    return live * -(-width // _WIDE)
