"""Steps of training that PyTorch takes several passes over memory for."""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array


@njit(cache=True, parallel=True, nogil=True)
def drop(values: Array, draws: Array, dropped: int, scale: float) -> Array:
    """Flat `values` times `scale`, or times 0 where the draw is below `dropped`."""
    result = np.empty_like(values)
    for index in prange(len(values)):
        result[index] = values[index] * (np.float32(scale) if draws[index] >= np.uint8(dropped) else np.float32(0))
    return result


@njit(cache=True, nogil=True, error_model="numpy")
def share_among_maxima(values: Array, bag: Array, maxima: Array, gradient: Array) -> Array:
    """The gradient of `values` [S, n] from that of each bag's `maxima` [B, n]. Equal values share it."""
    ties, result = np.zeros_like(maxima), np.empty_like(values)
    for row, owner in enumerate(bag):
        for column in range(values.shape[1]):
            ties[owner, column] += np.float32(values[row, column] == maxima[owner, column])
    for row, owner in enumerate(bag):
        for column in range(values.shape[1]):
            share = gradient[owner, column] / ties[owner, column]
            result[row, column] = share if values[row, column] == maxima[owner, column] else np.float32(0)
    return result
