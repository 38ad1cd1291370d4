"""Products between sentences [S, H] and K rows for each of their bags [B, K, H], without any array [S, K, H].

The gradients of each are the other two. `bag` [S] and `offsets` [B + 1] say which sentences a bag has.
"""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, load_first, splat, store_first, total


@njit(cache=True, parallel=True, nogil=True)
def dots(rows: Array, vectors: Array, bag: Array) -> Array:
    """[S, K]."""
    levels, width = rows.shape[1:]
    result = np.empty((len(vectors), levels), np.float32)
    for sentence in prange(len(vectors)):
        for level in range(levels):
            summed, own, other = splat(0), np.int64(sentence) * width, (bag[sentence] * levels + level) * width
            for column in range(0, width, LANES):
                count = width - column
                summed = summed + load_first(vectors, own + column, count) * load_first(rows, other + column, count)
            result[sentence, level] = total(summed)
    return result


@njit(cache=True, parallel=True, nogil=True)
def weighted_sums(weights: Array, vectors: Array, offsets: Array) -> Array:
    """[B, K, H]: each bag's vectors, added up under `weights` [S, K]."""
    levels, width = weights.shape[1], vectors.shape[1]
    result, blocks = np.empty((len(offsets) - 1, levels, width), np.float32), -(-width // LANES)
    for task in prange(len(result) * blocks):  # a block at a time, so that threads share a huge bag
        bag, column = np.int64(task) // blocks, np.int64(task) % blocks * LANES
        for level in range(levels):
            summed, count = splat(0), width - column
            for row in range(offsets[bag], offsets[bag + 1]):
                summed = summed + splat(weights[row, level]) * load_first(vectors, row * width + column, count)
            store_first(result, (bag * levels + level) * width + column, count, summed)
    return result


@njit(cache=True, parallel=True, nogil=True)
def weighted_rows(weights: Array, rows: Array, bag: Array) -> Array:
    """[S, H]: the rows of each sentence's bag, added up under its `weights` [S, K]."""
    levels, width = rows.shape[1:]
    result = np.empty((len(weights), width), np.float32)
    for sentence in prange(len(weights)):
        for column in range(0, width, LANES):
            summed, count = splat(0), width - column
            for level in range(levels):
                row = load_first(rows, (bag[sentence] * levels + level) * width + column, count)
                summed = summed + splat(weights[sentence, level]) * row
            store_first(result, np.int64(sentence) * width + column, count, summed)
    return result
