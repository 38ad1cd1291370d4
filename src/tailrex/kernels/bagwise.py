"""Reductions of [S, n] within bags. Bag b owns the rows `offsets[b]` up to `offsets[b + 1]`, at least one."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array


@njit(cache=True, nogil=True)
def maxima(values: Array, offsets: Array) -> Array:
    """[B, n]."""
    result = np.full((len(offsets) - 1, values.shape[1]), -np.inf, values.dtype)
    for bag in range(len(result)):
        for row in range(offsets[bag], offsets[bag + 1]):
            for column in range(values.shape[1]):
                result[bag, column] = np.maximum(result[bag, column], values[row, column])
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
