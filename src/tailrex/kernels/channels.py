"""A network of one small hidden layer, applied to very many short inputs without ever storing its units.

`inputs` is [C, N] with N in whole blocks, `weight` is [U, C], and the result is the sum of the units times `scales`
[U]. The last unit is linear, and the others have a ReLU.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, aligned, load, splat, store, total, where_greater

_TILE = 8 * LANES


@njit(cache=True, parallel=True, nogil=True)
def forward(inputs: Array, weight: Array, scales: Array) -> Array:
    """[N]."""
    result = np.empty(inputs.shape[1], np.float32)
    for block in prange(len(result) // LANES):
        output = splat(0)
        for unit in range(len(weight)):
            value, floor = _unit(inputs, weight, unit, block * LANES)
            output = output + splat(scales[unit]) * where_greater(floor, value, floor, value)
        store(result, block * LANES, output)
    return result


@njit(cache=True, parallel=True, nogil=True)
def backward(inputs: Array, weight: Array, scales: Array, gradient: Array) -> tuple[Array, Array]:
    """The gradient of the first channel [N], and tile by tile that of `weight` as if every scale were 1."""
    channels, size = inputs.shape
    d_first, d_weight = np.zeros(size, np.float32), np.empty((-(-size // _TILE), len(weight), channels), np.float32)
    for tile in prange(len(d_weight)):
        start, slopes = tile * _TILE, aligned(_TILE)
        end = min(start + _TILE, size)
        for unit in range(len(weight)):
            for at in range(start, end, LANES):
                value, floor = _unit(inputs, weight, unit, at)
                slope = where_greater(value, floor, load(gradient, at), splat(0))
                store(slopes, at - start, slope)
                store(d_first, at, load(d_first, at) + slope * splat(scales[unit] * weight[unit, 0]))
            for channel in range(channels):
                products = splat(0)
                for at in range(start, end, LANES):
                    products = products + load(slopes, at - start) * load(inputs, channel * size + at)
                d_weight[tile, unit, channel] = total(products)
    return d_first, d_weight


@njit(cache=True)
def _unit(inputs: Array, weight: Array, unit: int, at: int) -> tuple[Any, Any]:
    """A block of the unit's sums, and the least that it puts out."""
    value = splat(0)
    for channel in range(len(inputs)):
        value = value + splat(weight[unit, channel]) * load(inputs, channel * inputs.shape[1] + at)
    return value, splat(0 if unit < len(weight) - 1 else -np.inf)
