"""What two entities' vectors say about them as a pair. A vector of zeros stands for none."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, inlined, load_first, nonzero, splat, store_first, total, where_greater


@njit(cache=True, nogil=True)
def unit_offsets(vectors: Array, pairs: Array) -> Array:
    """[B, D]: tail minus head at length 1, or zeros if either has no vector."""
    width = vectors.shape[1]
    result = np.zeros((len(pairs), width), np.float32)
    for row in range(len(pairs)):
        head, tail, squares = pairs[row, 0] * width, pairs[row, 1] * width, splat(0)
        if _has_vectors(vectors, pairs, row):
            for column in range(0, width, LANES):
                count = width - column
                offset = load_first(vectors, tail + column, count) - load_first(vectors, head + column, count)
                squares = squares + offset * offset
                store_first(result, row * width + column, count, offset)
            length = max(np.sqrt(total(squares)), np.float32(1e-12))
            for column in range(width):
                result[row, column] /= length
    return result


@njit(cache=True, nogil=True)
def translation_misfits(vectors: Array, pairs: Array, relations: Array, scales: Array, typical: float) -> Array:
    """[B, R]: how far the L1 distance of tail minus head from each column of `relations` [D, R] exceeds `typical`.

    It is multiplied by `scales` [R], and is 0 where an entity has no vector.
    """
    width = relations.shape[1]
    result = np.zeros((len(pairs), width), np.float32)
    for row in range(len(pairs)):
        head, tail = pairs[row, 0], pairs[row, 1]
        for column in range(0, width if _has_vectors(vectors, pairs, row) else 0, LANES):
            distance, count = splat(-typical), width - column
            for axis in range(len(relations)):
                gap = splat(vectors[tail, axis] - vectors[head, axis]) - load_first(
                    relations, axis * width + column, count
                )
                distance = distance + where_greater(gap, splat(0) - gap, gap, splat(0) - gap)
            store_first(result, row * width + column, count, distance * load_first(scales, column, count))
    return result


@inlined
def _has_vectors(vectors: Array, pairs: Array, row: int) -> bool:
    head, tail, width = np.uint64(0), np.uint64(0), vectors.shape[1]
    for column in range(0, width, LANES):
        head |= nonzero(load_first(vectors, pairs[row, 0] * width + column, width - column))
        tail |= nonzero(load_first(vectors, pairs[row, 1] * width + column, width - column))
    return bool(head != 0 and tail != 0)
