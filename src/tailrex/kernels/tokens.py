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
    room = offsets[-1] - offsets[0]
    hashes = np.empty(room, np.uint64)
    spans = np.empty((room, 2), np.int32)
    shapes = np.empty(room, np.uint8)
    starts = np.zeros(len(offsets), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        byte, place, in_word, state = offsets[text], 0, False, EMPTY
        while byte < offsets[text + 1]:
            point = np.int64(data[byte])
            byte += 1
            if point >= 0x80:
                following = 1 + (point >= 0xE0) + (point >= 0xF0)
                point &= 0x3F >> following
                for _ in range(following):
                    point = point << 6 | (data[byte] & 0x3F)
                    byte += 1
            kind = kinds[point] if point < PLANE else ALONE
            if kind != SPACE:
                if kind == ALONE or not in_word:
                    state = _FNV_START
                    spans[count, 0], shapes[count] = place, kind
                    count += 1
                state = (state ^ np.uint64(lower[point] if point < PLANE else point)) * _FNV_PRIME
                hashes[count - 1], spans[count - 1, 1] = state, place + 1
            in_word = kind >= LETTER
            place += 1
        starts[text + 1] = count
    return hashes[:count], spans[:count], shapes[:count], starts


@njit(cache=True, inline="always")
def _slot(keys: Array, key: np.uint64) -> int:
    slot = np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)) & (len(keys) - 1)
    while keys[slot] != EMPTY and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return int(slot)


@njit(cache=True)
def hash_table(hashes: Array) -> tuple[Array, Array]:
    """An open-addressed table from each hash to its index."""
    size = 2 ** int(np.log2(len(hashes) + 1) + 2)
    keys, values = np.zeros(size, np.uint64), np.full(size, -1, np.int32)
    for index, key in enumerate(hashes):
        slot = _slot(keys, key)
        keys[slot], values[slot] = key, index
    return keys, values


@njit(cache=True, nogil=True)
def look_up(keys: Array, values: Array, hashes: Array) -> Array:
    """The index of each hash, or -1."""
    found = np.empty(len(hashes), np.int32)
    for index, key in enumerate(hashes):
        found[index] = values[_slot(keys, key)]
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
