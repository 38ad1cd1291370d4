"""A network of one small hidden layer, applied for each pair and relation without ever storing its units.

Each of its C channels is [B, R], and is read where it lies. `channels` is [C, 3]: an address and two strides, the last
at most 2. The first two channels are logits. `layers` are the hidden layer's weight [U, C] and bias, the weight of each
unit, and that of each channel.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import (
    LANES,
    aligned,
    every_other,
    floats_at,
    inlined,
    load,
    load_first,
    maximum,
    splat,
    store,
    store_first,
    total,
    where_greater,
    zeros,
)

UNRELATED, SPREAD = -6, 4
"""A logit becomes a channel by its distance from that of an unrelated pair, over this spread."""
UNIT_GAIN = 2
_TILE = 6 * LANES
"""Places whose channels stay in the first cache."""
_STRIDE, _SPAN = _TILE + LANES, 8 * _TILE

Layers = tuple[Array, Array, Array, Array]


@njit(cache=True, parallel=True, nogil=True)
def forward(channels: Array, layers: Layers, own: Array) -> Array:
    """`own`, which is the first channel, plus the network's output."""
    result = np.empty_like(own)
    for span in prange(-(-own.size // _SPAN)):
        tile = aligned(len(channels) * _STRIDE)
        for first in range(span * _SPAN, min((span + 1) * _SPAN, own.size), _TILE):
            _forward(channels, layers, own, first, result, tile)
    return result


@inlined
def _forward(channels: Array, layers: Layers, own: Array, first: int, result: Array, tile: Array) -> None:
    (weight, bias, by_unit, by_channel), size = layers, min(own.size - first, _TILE)
    _gather(channels, first, size, own.shape[1], tile)
    for at in range(0, size, LANES):
        output = load_first(own, first + at, size - at)
        for channel in range(len(channels)):
            output = output + splat(by_channel[channel]) * load(tile, channel * _STRIDE + at)
        for unit in range(len(weight)):
            value = _sum(tile, at, weight, bias, unit)
            output = output + splat(UNIT_GAIN * by_unit[unit]) * maximum(value, splat(0))
        store_first(result, first + at, size - at, output)


@njit(cache=True, parallel=True, nogil=True)
def backward(channels: Array, layers: Layers, gradient: Array) -> tuple[Array, ...]:
    """The gradients of the first channel and of `layers`."""
    d_own, count, spans = np.empty_like(gradient), len(channels), -(-gradient.size // _SPAN)
    sums = zeros(spans * (len(layers[0]) + 1) * (count + 1)).reshape(spans, -1, count + 1)
    for span in prange(spans):
        room = aligned(count * _STRIDE), aligned(_TILE), aligned(_TILE), aligned(_TILE)
        for first in range(span * _SPAN, min((span + 1) * _SPAN, gradient.size), _TILE):
            _backward(channels, layers, gradient, first, d_own, sums[span], *room)
    return (d_own, *_layer_gradients(sums, layers))


@inlined
def _backward(
    channels: Array,
    layers: Layers,
    gradient: Array,
    first: int,
    d_own: Array,
    sums: Array,  # [U + 1, C + 1]: the gradient times each channel and 1, where each unit is on, and anywhere
    tile: Array,
    given: Array,
    slopes: Array,
    gains: Array,
) -> None:
    (weight, bias, by_unit, by_channel), size = layers, min(gradient.size - first, _TILE)
    units, count = weight.shape
    _gather(channels, first, size, gradient.shape[1], tile)
    for at in range(0, size, LANES):
        store(given, at, load_first(gradient, first + at, size - at))
        store(gains, at, load(given, at))
    for unit in range(units + 1):
        gain, summed = by_channel[0] if unit == units else UNIT_GAIN * by_unit[unit] * weight[unit, 0], splat(0)
        for at in range(0, size, LANES):
            slope = load(given, at)
            if unit < units:
                slope = where_greater(_sum(tile, at, weight, bias, unit), splat(0), slope, splat(0))
            store(slopes, at, slope)
            store(gains, at, load(gains, at) + slope * splat(gain / SPREAD))
            summed = summed + slope
        sums[unit, count] += total(summed)
        for channel in range(count):
            products = splat(0)
            for at in range(0, size, LANES):
                products = products + load(slopes, at) * load(tile, channel * _STRIDE + at)
            sums[unit, channel] += total(products)
    for at in range(0, size, LANES):
        store_first(d_own, first + at, size - at, load(gains, at))


@njit(cache=True)
def _layer_gradients(by_span: Array, layers: Layers) -> Layers:
    weight, bias, by_unit, by_channel = layers
    units, count = weight.shape
    d_weight, d_bias = np.zeros_like(weight), np.zeros_like(bias)
    d_by_unit, d_by_channel = np.zeros_like(by_unit), np.zeros_like(by_channel)
    for sums in by_span:
        for unit in range(units):
            d_bias[unit] += UNIT_GAIN * by_unit[unit] * sums[unit, count]
            d_by_unit[unit] += UNIT_GAIN * bias[unit] * sums[unit, count]
            for channel in range(count):
                d_weight[unit, channel] += UNIT_GAIN * by_unit[unit] * sums[unit, channel]
                d_by_unit[unit] += UNIT_GAIN * weight[unit, channel] * sums[unit, channel]
        for channel in range(count):
            d_by_channel[channel] += sums[units, channel]
    return d_weight, d_bias, d_by_unit, d_by_channel


@inlined
def _gather(channels: Array, first: int, size: int, width: int, tile: Array) -> None:
    """Each channel's places from `first` on, counted row by row, and then a block of zeros."""
    for channel in range(len(channels)):
        source, down, across = floats_at(channels[channel, 0]), channels[channel, 1], channels[channel, 2]
        (row, column), at = divmod(first, width), 0
        while at < size:
            start, count = row * down + column * across, min(width - column, size - at, LANES)
            if across == 2:
                low = load_first(source, start, 2 * count - 1)
                values = every_other(low, load_first(source, start + LANES, 2 * count - 1 - LANES))
            else:
                values = load_first(source, start, count) if across else splat(source[start])
            store(
                tile, channel * _STRIDE + at, (values - splat(UNRELATED)) * splat(1 / SPREAD) if channel < 2 else values
            )
            at += count
            row, column = (row, column + count) if column + count < width else (row + 1, 0)
        store(tile, channel * _STRIDE + size, splat(0))


@inlined
def _sum(tile: Array, at: int, weight: Array, bias: Array, unit: int) -> Any:
    value = splat(bias[unit])
    for channel in range(weight.shape[1]):
        value = value + splat(weight[unit, channel]) * load(tile, channel * _STRIDE + at)
    return value
