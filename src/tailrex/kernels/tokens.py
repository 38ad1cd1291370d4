"""Split UTF-8 text into tokens and look them up, without making a Python string of any."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array

SPACE, ALONE, LETTER, CAPITAL, DIGIT = range(5)
"""Kinds of character. A token is one ALONE character, or a run of the last three kinds."""

PLANE = 0x10000
EMPTY = np.uint64(0)
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # 64-bit FNV-1a


@njit(cache=True, nogil=True)
def split(data: Array, offsets: Array, kinds: Array, lower: Array) -> tuple[Array, Array, Array, Array]:
    """Each token's hash, its span in code points, the kind of its first character, and each text's first token.

    `kinds` and `lower` cover the basic plane. A character beyond it is a token of its own.
    """
    # Room for the worst case costs nothing: pages that stay untouched are never backed.
    room = offsets[-1] - offsets[0] + 1
    hashes = np.empty(room, np.uint64)
    spans = np.empty((room, 2), np.int32)
    shapes = np.empty(room, np.uint8)
    starts = np.zeros(len(offsets), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        byte, stop, place, in_word = offsets[text], offsets[text + 1], 0, False
        state, begin, shape = EMPTY, 0, 0
        while byte < stop:
            point = np.int64(data[np.uint64(byte)])
            byte += 1
            if point >= 0x80:
                following = 1 + (point >= 0xE0) + (point >= 0xF0)
                point &= 0x3F >> following
                for _ in range(following):
                    point = point << 6 | (data[byte] & 0x3F)
                    byte += 1
            kind = ALONE
            if point < PLANE:
                kind, point = kinds[np.uint64(point)], lower[np.uint64(point)]
            # Masks stand in for a branch, which each token would mispredict. A space writes to the next free slot.
            goes_on, in_word = in_word & (kind >= LETTER), kind >= LETTER
            keep = -int(goes_on)
            slot = np.uint64(count + keep)
            count += int(kind != SPACE) + keep
            state = ((state & np.uint64(keep)) ^ (_FNV_START & np.uint64(~keep)) ^ np.uint64(point)) * _FNV_PRIME
            begin, shape = begin & keep | place & ~keep, shape & keep | kind & ~keep
            place += 1
            hashes[slot], spans[slot, 0], spans[slot, 1], shapes[slot] = state, begin, place, shape
        starts[text + 1] = count
    return hashes[:count], spans[:count], shapes[:count], starts


@njit(cache=True, inline="always")
def slot_of(keys: Array, key: np.uint64) -> np.uint64:
    last = np.uint64(len(keys) - 1)
    slot = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33) & last
    while min(keys[slot], keys[slot] ^ key) != EMPTY:  # neither free nor the key's, in one branch
        slot = slot + np.uint64(1) & last
    return slot


@njit(cache=True)
def hash_table(hashes: Array) -> tuple[Array, Array]:
    """An open-addressed table from each hash to its index."""
    size = 2 ** int(np.log2(len(hashes) + 1) + 2)
    keys, values = np.zeros(size, np.uint64), np.full(size, -1, np.int32)
    for index, key in enumerate(hashes):
        slot = slot_of(keys, key)
        keys[slot], values[slot] = key, index
    return keys, values


@njit(cache=True, nogil=True)
def look_up(keys: Array, values: Array, hashes: Array) -> Array:
    """The index of each hash, or -1."""
    found = np.empty(len(hashes), np.int32)
    for index, key in enumerate(hashes):
        found[index] = values[slot_of(keys, key)]
    return found


@njit(cache=True, nogil=True)
def cover(token_spans: Array, starts: Array, sentence: Array, spans: Array) -> Array:
    """[N, 4]: the tokens that each instance's two mentions touch, counted within the sentence, end excluded."""
    marks = np.empty_like(spans)
    for instance, text in enumerate(sentence):
        tokens = token_spans[starts[text] : starts[text + 1]]
        for column in (0, 2):
            first = np.searchsorted(tokens[:, 1], spans[instance, column], side="right")
            first = min(first, max(len(tokens) - 1, 0))
            end = max(np.searchsorted(tokens[:, 0], spans[instance, column + 1]), first + 1)
            marks[instance, column], marks[instance, column + 1] = first, min(end, len(tokens))
    return marks


@njit(cache=True, nogil=True)
def read(
    data: Array,
    offsets: Array,
    sentence: Array,
    spans: Array,
    kinds: Array,
    lower: Array,
    keys: Array,
    values: Array,
    labels: Array,
) -> tuple[Array, Array, Array, Array]:
    """Each token's word and role, each text's first token, and each instance's marks.

    `labels` has a word and a role for each kind of character, then for no word of the table, then for each of them.
    Where a word's label is 0, that of its first character's kind stands.
    """
    hashes, token_spans, shapes, starts = split(data, offsets, kinds, lower)
    words, roles = look_up(keys, values, hashes), np.empty(len(hashes), np.uint8)
    for token in range(len(words)):
        own, shape = np.uint64(words[token] + DIGIT + 2), shapes[token]
        words[token] = labels[own, 0] + labels[shape, 0] * (labels[own, 0] == 0)
        roles[token] = labels[own, 1] + labels[shape, 1] * (labels[own, 1] == 0)
    return words, roles, starts, cover(token_spans, starts, sentence, spans)
