"""A network of one small hidden layer, applied to very many short inputs without ever storing its units.

Each channel is [B, R], given as the flat memory that it lies in and two `strides`. `weight` is [U, channels + 1] with
the bias last, and the result is the sum of the units times `scales` [U]. The last unit is linear, and the others have
a ReLU. A tile is as many rows as `tile_rows` says, gathered into the cache.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, aligned, load, splat, store, total, where_greater

Channels = tuple[Array, ...]
_TILE = 16 * LANES


@njit(cache=True, parallel=True, nogil=True)
def forward(channels: Channels, strides: Array, weight: Array, scales: Array, result: Array) -> None:
    """Fill `result` [B, R]."""
    rows = tile_rows(result.shape[1])
    for tile in prange(-(-len(result) // rows)):
        own = result[tile * rows : (tile + 1) * rows]
        inputs = _gathered(channels, strides, tile * rows, own.shape)
        for at in range(0, inputs.shape[1], LANES):
            output = splat(0)
            for unit in range(len(weight)):
                value, floor = _unit(inputs, weight, unit, at)
                output = output + splat(scales[unit]) * where_greater(floor, value, floor, value)
            store(inputs, at, output)
        _copy(own.ravel(), inputs[0], 1)


@njit(cache=True, parallel=True, nogil=True)
def backward(channels: Channels, strides: Array, weight: Array, scales: Array, gradient: Array) -> tuple[Array, Array]:
    """The gradient of the first channel [B, R], and tile by tile that of `weight` as if every scale were 1."""
    rows, d_first = tile_rows(gradient.shape[1]), np.empty_like(gradient)
    d_weight = np.empty((-(-len(gradient) // rows), len(weight), len(strides) + 1), np.float32)
    for tile in prange(len(d_weight)):
        own = gradient[tile * rows : (tile + 1) * rows]
        inputs = _gathered(channels, strides, tile * rows, own.shape)
        _backward(inputs, weight, scales, own.ravel(), d_first[tile * rows : (tile + 1) * rows].ravel(), d_weight[tile])
    return d_first, d_weight


@njit(cache=True)
def _backward(inputs: Array, weight: Array, scales: Array, gradient: Array, d_first: Array, d_weight: Array) -> None:
    size = inputs.shape[1]
    given, slopes, sums = aligned(size), aligned(size), aligned(size)
    given[len(gradient) :], sums[:] = 0, 0
    _copy(given[: len(gradient)], gradient, 1)
    for unit in range(len(weight)):
        for at in range(0, size, LANES):
            value, floor = _unit(inputs, weight, unit, at)
            slope = where_greater(value, floor, load(given, at), splat(0))
            store(slopes, at, slope)
            store(sums, at, load(sums, at) + slope * splat(scales[unit] * weight[unit, 0]))
        for channel in range(len(inputs)):
            products = splat(0)
            for at in range(0, size, LANES):
                products = products + load(slopes, at) * load(inputs, channel * size + at)
            d_weight[unit, channel] = total(products)
    _copy(d_first, sums, 1)


@njit(cache=True)
def tile_rows(relations: int) -> int:
    return max(_TILE // relations, 1)


@njit(cache=True)
def _gathered(channels: Channels, strides: Array, first: int, shape: tuple[int, int]) -> Array:
    """[channels + 1, whole blocks]: some rows of each channel end to end, and ones for the bias."""
    rows, width = shape
    size = rows * width + -rows * width % LANES
    inputs = aligned((len(strides) + 1) * size).reshape(-1, size)
    for channel, (down, across) in enumerate(strides):
        for row in range(rows):
            _copy(inputs[channel, row * width : (row + 1) * width], channels[channel][(first + row) * down :], across)
        inputs[channel, rows * width :] = 0
    inputs[-1] = 1
    return inputs


@njit(cache=True)
def _copy(target: Array, source: Array, step: int) -> None:
    """Only a loop whose step is a constant is vectorised."""
    if step == 1:
        for index in range(len(target)):
            target[index] = source[index]
    elif step == 2:
        for index in range(len(target)):
            target[index] = source[2 * index]
    else:
        for index in range(len(target)):
            target[index] = source[np.uint64(step * index)]


@njit(cache=True)
def _unit(inputs: Array, weight: Array, unit: int, at: int) -> tuple[Any, Any]:
    """A block of the unit's sums, and the least that it puts out."""
    value = splat(0)
    for channel in range(len(inputs)):
        value = value + splat(weight[unit, channel]) * load(inputs, channel * inputs.shape[1] + at)
    return value, splat(0 if unit < len(weight) - 1 else -np.inf)
