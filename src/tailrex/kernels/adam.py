"""An Adam step on all of a network's tensors at once."""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, floats_at, inlined, load_first, splat, square_root, store_first

BETAS = (0.9, 0.999)
EPSILON = 1e-8
_FLOOR = 1e-30
"""Moments of a unit that gets no gradient would decay into subnormal numbers, which CPUs are slow on."""


@njit(cache=True, parallel=True, nogil=True)
def step(jobs: Array, rows: Array, rates: Array, steps: int, shares: int) -> None:
    """Update some rows of each of N tables in place. `rates` is [N, 2]: each one's learning rate and weight decay.

    `jobs` is [N, 7]: the addresses of a table, its two moments and its gradient, their width, and the range in `rows`
    of the distinct rows that the gradient is for.
    """
    correction = np.sqrt(1 - BETAS[1] ** steps)
    size, epsilon = correction / (1 - BETAS[0] ** steps), EPSILON * correction
    for share in prange(shares):
        for index in range(len(jobs)):
            _step_share(jobs, index, rows, (np.int64(share), shares), rates[index, 0], rates[index, 1], size, epsilon)


@inlined
def _step_share(
    jobs: Array, index: int, rows: Array, share: tuple[int, int], rate: float, decay: float, size: float, epsilon: float
) -> None:
    table, means, squares = floats_at(jobs[index, 0]), floats_at(jobs[index, 1]), floats_at(jobs[index, 2])
    gradient, width, first = floats_at(jobs[index, 3]), jobs[index, 4], jobs[index, 5]
    blocks = -(-width // LANES)
    work, floor = (jobs[index, 6] - first) * blocks, splat(_FLOOR)
    start, end = work * share[0] // share[1], work * (share[0] + 1) // share[1]
    entry, block = divmod(start, max(blocks, 1))
    for _ in range(end - start):
        row, column = rows[first + entry], block * LANES
        count, at = min(width - column, LANES), row * width + column
        slope = load_first(gradient, entry * width + column, count)
        mean, square = load_first(means, at, count), load_first(squares, at, count)
        mean = mean + splat(1 - BETAS[0]) * (slope - mean) + floor
        square = square + splat(1 - BETAS[1]) * (slope * slope - square) + floor
        change = splat(rate * size) * mean / (square_root(square) + splat(epsilon))
        store_first(table, at, count, splat(1 - rate * decay) * load_first(table, at, count) - change)
        store_first(means, at, count, mean)
        store_first(squares, at, count, square)
        entry, block = (entry + 1, 0) if block + 1 == blocks else (entry, block + 1)
