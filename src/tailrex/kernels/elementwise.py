"""Steps of a network that NumPy or PyTorch would take several passes over memory for."""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, exp, load_first, maximum, splat, store_first, total, where_greater


@njit(cache=True, parallel=True, nogil=True)
def drop(values: Array, seed: int, rate: float) -> Array:
    """Flat `values` with the share `rate` set to 0, and the rest scaled up. A hash of the seed and place decides."""
    result, scale, least = np.empty_like(values), np.float32(1 / (1 - rate)), np.uint32(rate * 2**32)
    for index in prange(len(values)):
        draw = np.uint32(np.uint32(index) * np.uint32(0x9E3779B1) + np.uint32(seed))
        draw = np.uint32((draw ^ draw >> np.uint32(16)) * np.uint32(0x85EBCA6B))
        draw = np.uint32((draw ^ draw >> np.uint32(13)) * np.uint32(0xC2B2AE35))
        result[index] = values[index] * (scale if draw >= least else np.float32(0))
    return result


@njit(cache=True, nogil=True)
def add(first: Array, second: Array, times: float, floor: float) -> Array:
    """`first + times * second`, raised to at least `floor`. `second` has one column or all."""
    result, width = np.empty_like(first), first.shape[1]
    for row in range(len(first)):
        for column in range(0, width, LANES):
            at, count = row * width + column, width - column
            other = load_first(second, at, count) if second.shape[1] == width else splat(second[row, 0])
            value = load_first(first, at, count) + splat(times) * other
            store_first(result, at, count, maximum(value, splat(floor)))
    return result


@njit(cache=True, nogil=True)
def where_positive(outputs: Array, gradient: Array) -> Array:
    """The gradient through a ReLU that gave `outputs`."""
    result = np.empty_like(gradient)
    for at in range(0, result.size, LANES):
        count = min(result.size - at, LANES)
        kept = where_greater(load_first(outputs, at, count), splat(0), load_first(gradient, at, count), splat(0))
        store_first(result, at, count, kept)
    return result


@njit(cache=True, nogil=True)
def binary_loss(logits: Array, targets: Array, weights: Array, doubts: Array) -> tuple[Array, Array]:
    """`Operations.binary_loss`, and its gradient."""
    slopes, width, summed = np.empty_like(logits), logits.shape[1], 0.0
    zero, one = splat(0), splat(1)
    for row in range(len(logits)):
        losses = zero
        for column in range(0, width, LANES):
            at, count = row * width + column, width - column
            logit, target = load_first(logits, at, count), load_first(targets, at, count)
            positive = maximum(logit, zero)
            odds = exp(logit - positive - positive)  # of the less likely outcome
            chance = where_greater(logit, zero, one, odds) / (one + odds)
            weight = load_first(weights, at, count) if weights.shape[1] == width else splat(weights[row, 0])
            weight = weight * (one - splat(doubts[row, 0]) * (one - target) * chance)
            # log(1 + odds) is 2 artanh(ratio), whose series is short for a ratio of at most a third.
            ratio, series = odds / (splat(2) + odds), zero
            for power in range(11, 0, -2):
                series = series * ratio * ratio + splat(2 / power)
            store_first(slopes, at, count, weight * (positive - logit * target + series * ratio))
            losses = losses + load_first(slopes, at, count)  # without the lanes beyond the row
            store_first(slopes, at, count, weight * (chance - target))
        summed += total(losses)
    return np.full((1, 1), summed, np.float32), slopes
