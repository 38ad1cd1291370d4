"""A convolution's parameters in the layouts of `piecewise`, and their gradients back in PyTorch's.

`weight` is [F, WINDOW * D], and each slot's D inputs are a word vector and then the two vectors of `places`.
"""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array
from tailrex.kernels.piecewise import WINDOW
from tailrex.kernels.simd import (
    LANES,
    aligned,
    inlined,
    load,
    load_first,
    splat,
    store,
    store_first,
    zeros,
)

Shares = tuple[Array, Array, Array, Array]


@njit(cache=True, nogil=True)
def forward_tables(places: Array, weight: Array, bias: Array) -> tuple[Array, Array]:
    """The `word_weight` and `place_table` of `piecewise.forward`."""
    size, blocks, reach = weight.shape[1] // WINDOW, -(-len(weight) // LANES), places.shape[1] - WINDOW + 1
    by_input, table = zeros(blocks * size * WINDOW * LANES), aligned(blocks * 2 * reach * LANES)
    for index in range(len(weight)):
        for slot in range(WINDOW):
            at = (index // LANES * size * WINDOW + slot) * LANES + index % LANES
            for column in range(size):
                by_input[np.uint64(at + column * WINDOW * LANES)] = weight[index, np.uint64(slot * size + column)]
    for block in range(blocks):
        for side in range(2):
            first = (block + 1) * size - (2 - side) * places.shape[2]
            for place in range(reach):
                summed = load_first(bias, block * LANES, 0 if side else len(bias) - block * LANES)
                for slot in range(WINDOW):
                    for column in range(places.shape[2]):
                        factors = load(by_input, ((first + column) * WINDOW + slot) * LANES)
                        summed = summed + splat(places[side, place + slot, column]) * factors
                store(table, ((block * 2 + side) * reach + place) * LANES, summed)
    return by_input.reshape(blocks, size, WINDOW, LANES), table.reshape(blocks, 2, reach, LANES)


@njit(cache=True, nogil=True)
def backward_tables(
    vectors: Array, distinct: Array, places: Array, weight: Array, shares: int
) -> tuple[tuple[Array, Array, Array], Shares]:
    """The `word_vectors`, `place_vectors` and `weight` of `piecewise.backward`, and room for its gradients."""
    size, word_size, filters = weight.shape[1] // WINDOW, vectors.shape[1], len(weight)
    (reach, place_size), blocks = places.shape[1:], -(-size // LANES)
    width = blocks * LANES
    words, by_place = aligned(len(distinct) * width), zeros(2 * reach * width).reshape(2, reach, width)
    by_filter = aligned(filters * WINDOW * width)
    for block in range(blocks):
        column = block * LANES
        for row in range(len(distinct)):
            values = load_first(vectors, distinct[row] * word_size + column, word_size - column)
            store(words, row * width + column, values)
        for row in range(filters * WINDOW):
            values = load_first(weight, row * size + column, size - column)
            store(by_filter, (block * filters * WINDOW + row) * LANES, values)
    for side in range(2):
        for place in range(reach):
            for column in range(place_size):
                by_place[side, place, word_size + side * place_size + column] = places[side, place, column]
    return (words.reshape(-1, width), by_place, by_filter.reshape(blocks, filters, WINDOW, LANES)), (
        aligned(shares * words.size).reshape(shares, -1, width),
        aligned(shares * by_place.size).reshape(shares, 2, reach, width),
        aligned(shares * by_filter.size).reshape(shares, blocks, filters, WINDOW, LANES),
        aligned(shares * filters).reshape(shares, filters),
    )


@njit(cache=True, nogil=True)
def gradients(shares: Shares, word_size: int, place_size: int) -> tuple[Array, Array, Array, Array]:
    """Of the distinct words, `places`, `weight` and the bias."""
    words, by_place, by_filter, bias = shares
    size, filters, width, reach = word_size + 2 * place_size, bias.shape[1], words.shape[2], by_place.shape[2]
    d_words, d_places = np.empty((words.shape[1], word_size), np.float32), np.empty((2, reach, place_size), np.float32)
    d_weight, d_bias = np.empty((filters, WINDOW * size), np.float32), np.empty(filters, np.float32)
    for row in range(len(d_words)):
        for column in range(0, word_size, LANES):
            _sum_shares(words, row * width + column, d_words, row * word_size + column, word_size - column)
    for row in range(2 * reach):
        first = row * width + word_size + row // reach * place_size
        for column in range(0, place_size, LANES):
            _sum_shares(by_place, first + column, d_places, row * place_size + column, place_size - column)
    for row in range(filters * WINDOW):
        for column in range(0, size, LANES):
            at = column * filters * WINDOW + row * LANES
            _sum_shares(by_filter, at, d_weight, row * size + column, size - column)
    for column in range(0, filters, LANES):
        _sum_shares(bias, column, d_bias, column, filters - column)
    return d_words, d_places, d_weight, d_bias


@inlined
def _sum_shares(shares: Array, at: int, target: Array, place: int, count: int) -> None:
    summed = splat(0)
    for start in range(at, shares.size, shares.size // len(shares)):
        summed = summed + load_first(shares, start, count)
    store_first(target, place, count, summed)
