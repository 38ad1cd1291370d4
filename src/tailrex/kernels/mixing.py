"""Selective attention at test time, without the R x R logits of a bag ever leaving the cache."""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, aligned, exp, load, splat, store, where_greater

_ROWS_AT_ONCE = 32


@njit(cache=True, parallel=True, nogil=True)
def own_probabilities(weights: Array, logits: Array, offsets: Array) -> Array:
    """[B, R]: for each bag and relation r, entry r of the softmax of the bag's `logits`, mixed by `weights[:, r]`.

    Both are [N, R], and bag b owns the rows `offsets[b]` up to `offsets[b + 1]`.
    """
    bags, relations = len(offsets) - 1, logits.shape[1]
    result = np.empty((bags, relations), np.float32)
    for task in prange(bags * -(-relations // LANES)):  # a block at a time, so that threads share a huge bag
        block, bag = divmod(np.int64(task), bags)
        rows = slice(offsets[bag], offsets[bag + 1])
        _mix(weights[rows], logits[rows], int(block) * LANES, result[bag])
    return result


@njit(cache=True, error_model="numpy")
def _mix(weights: Array, logits: Array, first: int, result: Array) -> None:
    """Each lane pools for one relation, from `first` on."""
    relations = logits.shape[1]
    used = min(LANES, relations - first)
    mixed, shares, sums = aligned(relations * LANES), aligned(_ROWS_AT_ONCE * LANES), aligned(2 * LANES)
    largest = splat(0)
    for start in range(0, len(logits), _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, len(logits) - start)
        for row in range(count):
            store(shares, row * LANES, splat(0))
            for lane in range(used):
                shares[np.uint64(row * LANES + lane)] = weights[np.uint64(start + row), np.uint64(first + lane)]
        largest = splat(-np.inf)
        for column in range(relations):
            value = load(mixed, column * LANES) if start else splat(0)
            for row in range(count):
                value = value + load(shares, row * LANES) * splat(logits[np.uint64(start + row), np.uint64(column)])
            store(mixed, column * LANES, value)
            largest = where_greater(value, largest, value, largest)
    total = splat(0)
    for column in range(relations):
        total = total + exp(load(mixed, column * LANES) - largest)
    for lane in range(LANES):
        sums[lane] = mixed[(first + min(lane, used - 1)) * LANES + min(lane, used - 1)]
    store(sums, 0, exp(load(sums, 0) - largest))
    store(sums, LANES, total)
    for lane in range(used):
        result[first + lane] = sums[lane] / sums[LANES + lane]
