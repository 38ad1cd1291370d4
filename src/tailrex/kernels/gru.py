"""The gates of one step of a GRU, as PyTorch defines them, and their backward pass.

`by_input` and `by_state` are [N, 3H]: what the input and the previous state give the reset gate, the update gate and
the candidate. `gates` is [N, 4, H]: those three, and the state's part of the candidate.
"""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, load_first, sigmoid, splat, store_first


@njit(cache=True, parallel=True, nogil=True)
def forward(by_input: Array, by_state: Array, before: Array) -> tuple[Array, Array]:
    """The states after the step, and `gates`."""
    after, units = np.empty_like(before), before.shape[1]
    gates = np.empty((len(after), 4, units), np.float32)
    for row in prange(len(after)):
        for column in range(0, units, LANES):
            at, count, kept = 3 * units * row + column, units - column, 4 * units * row + column
            reset = sigmoid(load_first(by_input, at, count) + load_first(by_state, at, count))
            update = sigmoid(load_first(by_input, at + units, count) + load_first(by_state, at + units, count))
            recalled = load_first(by_state, at + 2 * units, count)
            half = sigmoid(splat(2) * (load_first(by_input, at + 2 * units, count) + reset * recalled))
            candidate = half + half - splat(1)  # tanh
            state = candidate + update * (load_first(before, units * row + column, count) - candidate)
            store_first(after, units * row + column, count, state)
            store_first(gates, kept, count, reset)
            store_first(gates, kept + units, count, update)
            store_first(gates, kept + 2 * units, count, candidate)
            store_first(gates, kept + 3 * units, count, recalled)
    return after, gates


@njit(cache=True, parallel=True, nogil=True)
def backward(gradient: Array, gates: Array, before: Array) -> tuple[Array, Array, Array]:
    """The gradients of `by_input` and `by_state`, and that of `before` apart from theirs."""
    (rows, units), d_before = gradient.shape, np.empty_like(gradient)
    d_input, d_state = np.empty((rows, 3 * units), np.float32), np.empty((rows, 3 * units), np.float32)
    for row in prange(rows):
        for column in range(0, units, LANES):
            at, count, kept, own = (
                3 * units * row + column,
                units - column,
                4 * units * row + column,
                units * row + column,
            )
            reset, update = load_first(gates, kept, count), load_first(gates, kept + units, count)
            candidate, slope, one = (
                load_first(gates, kept + 2 * units, count),
                load_first(gradient, own, count),
                splat(1),
            )
            d_candidate = slope * (one - update) * (one - candidate * candidate)
            d_reset = d_candidate * load_first(gates, kept + 3 * units, count) * reset * (one - reset)
            d_update = slope * (load_first(before, own, count) - candidate) * update * (one - update)
            store_first(d_before, own, count, slope * update)
            store_first(d_input, at, count, d_reset)
            store_first(d_state, at, count, d_reset)
            store_first(d_input, at + units, count, d_update)
            store_first(d_state, at + units, count, d_update)
            store_first(d_input, at + 2 * units, count, d_candidate)
            store_first(d_state, at + 2 * units, count, d_candidate * reset)
    return d_input, d_state, d_before
