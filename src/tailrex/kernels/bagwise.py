"""Reductions of [S, n] within bags. Bag b owns the rows `offsets[b]` up to `offsets[b + 1]`.

Only the maxima allow a bag without any.
"""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, load_first, maximum, splat, store_first, where_greater


@njit(cache=True, nogil=True)
def maxima(values: Array, offsets: Array) -> Array:
    """[B, n]."""
    result, width = np.empty((len(offsets) - 1, values.shape[1]), np.float32), values.shape[1]
    for bag in range(len(result)):
        for column in range(0, width, LANES):
            largest = splat(-np.inf)
            for row in range(offsets[bag], offsets[bag + 1]):
                largest = maximum(largest, load_first(values, row * width + column, width - column))
            store_first(result, bag * width + column, width - column, largest)
    return result


@njit(cache=True, nogil=True)
def share_among_maxima(gradient: Array, offsets: Array, values: Array, maxima: Array) -> Array:
    """The gradient of `values` from that of their `maxima`. Equal values share it."""
    result, width, zero = np.empty_like(values), values.shape[1], splat(0)
    for bag in range(len(maxima)):
        for column in range(0, width, LANES):
            count, ties = width - column, zero
            largest = load_first(maxima, bag * width + column, count)
            for at in range(offsets[bag] * width + column, offsets[bag + 1] * width, width):
                ties = ties + where_greater(largest, load_first(values, at, count), zero, splat(1))
            share = load_first(gradient, bag * width + column, count) / ties
            for at in range(offsets[bag] * width + column, offsets[bag + 1] * width, width):
                store_first(result, at, count, where_greater(largest, load_first(values, at, count), zero, share))
    return result


@njit(cache=True, nogil=True)
def means(values: Array, offsets: Array) -> Array:
    """[B, n]."""
    result, width = np.empty((len(offsets) - 1, values.shape[1]), np.float32), values.shape[1]
    for bag in range(len(result)):
        for column in range(0, width, LANES):
            summed, share = splat(0), splat(1 / (offsets[bag + 1] - offsets[bag]))
            for row in range(offsets[bag], offsets[bag + 1]):
                summed = summed + load_first(values, row * width + column, width - column)
            store_first(result, bag * width + column, width - column, summed * share)
    return result


@njit(cache=True, nogil=True)
def share_evenly(gradient: Array, offsets: Array) -> Array:
    """The gradient of some values from that of their `means`."""
    result = np.empty((offsets[-1], gradient.shape[1]), np.float32)
    for bag in range(len(gradient)):
        share = np.float32(1 / (offsets[bag + 1] - offsets[bag]))
        for row in range(offsets[bag], offsets[bag + 1]):
            for column in range(gradient.shape[1]):
                result[row, column] = gradient[bag, column] * share
    return result


@njit(cache=True, nogil=True)
def below_maxima(values: Array, offsets: Array) -> Array:
    """[S, n]: each value less the largest of its bag and column."""
    largest, result = maxima(values, offsets), np.empty_like(values)
    for bag in range(len(largest)):
        for row in range(offsets[bag], offsets[bag + 1]):
            for column in range(values.shape[1]):
                result[row, column] = values[row, column] - largest[bag, column]
    return result


@njit(cache=True, nogil=True, error_model="numpy")
def normalise(values: Array, offsets: Array) -> None:
    """Divide each value by the sum of its bag and column."""
    sums = np.empty(values.shape[1], values.dtype)
    for bag in range(len(offsets) - 1):
        sums[:] = 0
        for row in range(offsets[bag], offsets[bag + 1]):
            for column in range(len(sums)):
                sums[column] += values[row, column]
        for row in range(offsets[bag], offsets[bag + 1]):
            for column in range(len(sums)):
                values[row, column] /= sums[column]
