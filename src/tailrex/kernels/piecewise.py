"""Convolution, ReLU and piecewise maximum in one pass over packed tokens, and its sparse backward pass.

The convolution is linear, so a token's output is a sum of table rows: one for each word of its window, and one for its
place relative to each mention. Each distinct word is projected once. Only a token that wins a maximum gets a gradient.

Letters: S sentences, U distinct words, P relative positions, G segments, F filters, and D inputs per token. F and D
are padded with zeros to whole blocks.
"""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.simd import (
    LANES,
    aligned,
    clear,
    inlined,
    load,
    load_first,
    splat,
    store,
    store_first,
    where_greater,
)

WINDOW = 3
_ROW = WINDOW * LANES
_SENTENCES_AT_ONCE = 4
"""The backward pass reads each filter once for this many sentences."""


@njit(cache=True, parallel=True, nogil=True)
def forward(
    all_vectors: Array,  # [words of the vocabulary, word size]
    distinct: Array,  # [U]: the rows that `words` stand for
    word_weight: Array,  # [F / LANES, D, WINDOW, LANES]
    place_table: Array,  # [F / LANES, 2, P, LANES], with the window and the bias folded in
    words: Array,
    offsets: Array,
    anchors: Array,
    segments: int,
    filters: int,
) -> tuple[Array, Array]:
    """Each [S, G, F], F not padded: the maxima, and their tokens, or -1 where ReLU gives 0."""
    # One block for both. glibc keeps twice its largest block mapped, and would else hand these back after each batch.
    both = np.empty((2, len(anchors), segments, filters), np.float32)
    best, winners = both[0], both[1]
    table, vectors = aligned(len(distinct) * _ROW), np.empty((len(distinct), all_vectors.shape[1]), np.float32)
    for word in prange(len(distinct)):  # alone, these reads from memory overlap
        for column in range(vectors.shape[1]):
            vectors[word, column] = all_vectors[distinct[word], column]
    for block in range(len(word_weight)):  # a block of filters at a time, so that the table stays in the cache
        weight, places = word_weight[block], place_table[block]
        for word in prange(len(distinct)):
            _project(vectors, word, weight, table, word)
        for sentence in prange(len(anchors)):
            _pool(table, places, words, offsets, anchors, sentence, block * LANES, best, winners)
    return best, winners


@njit(cache=True, nogil=True)
def forward_few(
    all_vectors: Array,
    word_weight: Array,
    place_table: Array,
    words: Array,
    offsets: Array,
    anchors: Array,
    segments: int,
    filters: int,
) -> Array:
    """[S, G * F], F not padded. For so few tokens that neither threads nor finding the distinct words would pay."""
    table, tokens = aligned(len(words) * _ROW), np.arange(len(words))
    best = np.empty((len(anchors), segments, filters), np.float32)
    winners = np.empty_like(best)
    for block in range(len(word_weight)):
        weight, places = word_weight[block], place_table[block]
        for token in range(len(words)):
            _project(all_vectors, words[token], weight, table, token)
        for sentence in range(len(anchors)):
            _pool(table, places, tokens, offsets, anchors, sentence, block * LANES, best, winners)
    return best.reshape(len(anchors), segments * filters)


@inlined
def _project(word_vectors: Array, word: int, weight: Array, table: Array, row: int) -> None:
    left = centre = right = splat(0)
    for column in range(word_vectors.shape[1]):
        value = splat(word_vectors[word, column])
        left = left + value * load(weight, column * _ROW)
        centre = centre + value * load(weight, column * _ROW + LANES)
        right = right + value * load(weight, column * _ROW + 2 * LANES)
    store(table, row * _ROW, left)
    store(table, row * _ROW + LANES, centre)
    store(table, row * _ROW + 2 * LANES, right)


@inlined
def _pool(
    table: Array,
    places: Array,
    words: Array,
    offsets: Array,
    anchors: Array,
    sentence: int,
    first_filter: int,
    best: Array,
    winners: Array,
) -> None:
    segments, filters = best.shape[1:]
    start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence] - 2
    head, tail, reach = anchors[sentence, 0], anchors[sentence, 1], places.shape[1]
    begin = 0
    for segment in range(segments):
        end = length if segment == segments - 1 else 1 + (max(head, tail) if segment else min(head, tail))
        largest, winner = splat(0), splat(-1)
        for token in range(begin, end):
            value = load(places, (reach // 2 + token - head) * LANES)
            value = value + load(places, (reach + reach // 2 + token - tail) * LANES)
            for slot in range(WINDOW):
                value = value + load(table, words[np.uint64(start + token + slot)] * _ROW + slot * LANES)
            winner = where_greater(value, largest, splat(token), winner)
            largest = where_greater(value, largest, value, largest)
        at = (sentence * segments + segment) * filters + first_filter
        store_first(best, at, filters - first_filter, largest)
        store_first(winners, at, filters - first_filter, winner)
        begin = end


@njit(cache=True, parallel=True, nogil=True)
def backward(
    gradient: Array,  # [S, G, F], F not padded
    winners: Array,
    word_vectors: Array,  # [U, D]: a word's inputs, with zeros for the places
    place_vectors: Array,  # [2, P + 2, D]: likewise
    weight: Array,  # [D / LANES, F, WINDOW, LANES]
    words: Array,
    offsets: Array,
    anchors: Array,
    d_words: Array,
    d_places: Array,
    d_weight: Array,
    d_bias: Array,
) -> None:
    """Fill the last four, which are shaped like their namesakes behind a first axis of shares.

    Each thread has a fixed share of the sentences, so the result does not depend on timing.
    """
    room = _SENTENCES_AT_ONCE * np.diff(offsets).max() * LANES
    shares = len(d_words)
    for share in prange(shares):
        inputs, d_inputs = aligned(room), aligned(room)
        clear(d_words[share])
        clear(d_places[share])
        clear(d_weight[share])
        clear(d_bias[share])
        for first in range(share * _SENTENCES_AT_ONCE, len(anchors), shares * _SENTENCES_AT_ONCE):
            last = min(first + _SENTENCES_AT_ONCE, len(anchors))
            _add_live(gradient[first:last], winners[first:last], d_bias[share])
            for block in range(len(weight)):
                group = words, offsets, anchors, first, last, block * LANES
                _move(word_vectors, place_vectors, inputs, group, True)
                d_inputs[: (offsets[last] - offsets[first]) * LANES] = 0
                _spread(
                    gradient, winners, offsets, first, last, inputs, weight[block], d_inputs, d_weight[share, block]
                )
                _move(d_words[share], d_places[share], d_inputs, group, False)


@inlined
def _add_live(gradient: Array, winners: Array, d_bias: Array) -> None:
    for column in range(0, len(d_bias), LANES):
        count = len(d_bias) - column
        summed = load_first(d_bias, column, count)
        for at in range(column, winners.size, len(d_bias)):
            slope = load_first(gradient, at, count)
            summed = summed + where_greater(load_first(winners, at, count), splat(-1), slope, splat(0))
        store_first(d_bias, column, count, summed)


@njit(cache=True)
def _move(word_rows: Array, place_rows: Array, tokens: Array, group: tuple, gather: bool) -> None:
    """Gather each token's three rows into `tokens`, or add `tokens` to those rows."""
    words, offsets, anchors, first, last, column = group
    reach, width = place_rows.shape[1:]
    for sentence in range(first, last):
        for token in range(offsets[sentence], offsets[sentence + 1]):
            place = reach // 2 + token - offsets[sentence] - 1
            word, row = words[token] * width + column, (token - offsets[first]) * LANES
            head = (place - anchors[sentence, 0]) * width + column
            tail = (reach + place - anchors[sentence, 1]) * width + column
            if gather:
                store(tokens, row, load(word_rows, word) + load(place_rows, head) + load(place_rows, tail))
            else:
                value = load(tokens, row)
                store(word_rows, word, load(word_rows, word) + value)
                store(place_rows, head, load(place_rows, head) + value)
                store(place_rows, tail, load(place_rows, tail) + value)


@njit(cache=True)
def _spread(
    gradient: Array,
    winners: Array,
    offsets: Array,
    first: int,
    last: int,
    inputs: Array,
    weight: Array,
    d_inputs: Array,
    d_weight: Array,
) -> None:
    segments, filters = gradient.shape[1:]
    # Each filter's live windows are listed without a branch, which would be mispredicted half the time.
    counts = np.zeros(filters, np.uint32)
    rows = np.empty((filters, _SENTENCES_AT_ONCE * segments), np.uint32)
    slopes = np.empty((filters, _SENTENCES_AT_ONCE * segments), np.float32)
    for sentence in range(first, last):
        start = offsets[sentence] - offsets[first]
        for segment in range(segments):
            for index in range(filters):
                slope, token, count = (
                    gradient[sentence, segment, index],
                    winners[sentence, segment, index],
                    counts[index],
                )
                rows[index, count], slopes[index, count] = (start + np.int64(token)) * LANES, slope
                counts[index] = count + ((token >= 0) & (slope != 0))
    for index in range(filters):
        here = index * _ROW
        left, centre, right = load(d_weight, here), load(d_weight, here + LANES), load(d_weight, here + 2 * LANES)
        factors = load(weight, here), load(weight, here + LANES), load(weight, here + 2 * LANES)
        for entry in range(np.int64(counts[index])):
            scale, row = splat(slopes[index, entry]), np.int64(rows[index, entry])
            left = left + scale * load(inputs, row)
            centre = centre + scale * load(inputs, row + LANES)
            right = right + scale * load(inputs, row + 2 * LANES)
            store(d_inputs, row, load(d_inputs, row) + scale * factors[0])
            store(d_inputs, row + LANES, load(d_inputs, row + LANES) + scale * factors[1])
            store(d_inputs, row + 2 * LANES, load(d_inputs, row + 2 * LANES) + scale * factors[2])
        store(d_weight, here, left)
        store(d_weight, here + LANES, centre)
        store(d_weight, here + 2 * LANES, right)
