"""Weighted sums of a table's rows. The list of bag n and slot k has the entries in the range `bounds[n, k]`."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, load_first, splat, store_first
from tailrex.kernels.windows import renumber


@njit(cache=True, nogil=True)
def sums(table: Array, ids: Array, weights: Array, bounds: Array) -> Array:
    """[N, K * width]."""
    (bags, slots), width = bounds.shape[:2], table.shape[1]
    result = np.empty((bags, slots * width), np.float32)
    for bag in range(bags):
        for slot in range(slots):
            for column in range(0, width, LANES):
                summed = splat(0)
                for entry in range(bounds[bag, slot, 0], bounds[bag, slot, 1]):
                    row = load_first(table, ids[entry] * width + column, width - column)
                    summed = summed + splat(weights[entry]) * row
                store_first(result, (bag * slots + slot) * width + column, width - column, summed)
    return result


@njit(cache=True, nogil=True)
def table_gradient(gradient: Array, ids: Array, weights: Array, bounds: Array, rows: int) -> Array:
    """[rows, width], from the gradient of the sums."""
    bags, slots = bounds.shape[:2]
    width = gradient.shape[1] // slots
    result = np.zeros((rows, width), np.float32)
    for bag in range(bags):
        for slot in range(slots):
            for column in range(0, width, LANES):
                slope = load_first(gradient, (bag * slots + slot) * width + column, width - column)
                for entry in range(bounds[bag, slot, 0], bounds[bag, slot, 1]):
                    at, count = ids[entry] * width + column, width - column
                    store_first(result, at, count, load_first(result, at, count) + splat(weights[entry]) * slope)
    return result


@njit(cache=True, nogil=True)
def sparse_gradient(gradient: Array, ids: Array, weights: Array, bounds: Array, rows: int) -> tuple[Array, Array]:
    """The rows that the lists name, in order, and `table_gradient` for only those."""
    distinct, renumbered = renumber(ids, rows)
    return distinct, table_gradient(gradient, renumbered, weights, bounds, len(distinct))


@njit(cache=True, nogil=True)
def added_rows(rows: Array, values: Array, other_rows: Array, other_values: Array) -> tuple[Array, Array]:
    """The sum of two results of `sparse_gradient`."""
    distinct, width = np.empty(len(rows) + len(other_rows), np.int64), values.shape[1]
    result = np.empty((len(distinct), width), np.float32)
    size = first = second = 0
    while first < len(rows) or second < len(other_rows):
        has_first = first < len(rows) and (second == len(other_rows) or rows[first] <= other_rows[second])
        has_second = second < len(other_rows) and (first == len(rows) or other_rows[second] <= rows[first])
        distinct[size] = rows[first] if has_first else other_rows[second]
        for column in range(0, width, LANES):
            summed = load_first(values, first * width + column, has_first * (width - column))
            summed = summed + load_first(other_values, second * width + column, has_second * (width - column))
            store_first(result, size * width + column, width - column, summed)
        size, first, second = size + 1, first + has_first, second + has_second
    return distinct[:size], result[:size]
