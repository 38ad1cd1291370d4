"""Finds strings in a text where they start and end with a token: a word, or one other character that is not a space.

A small filter of the strings' beginnings rules out most places. From the rest, the text is hashed a token at a time
for as long as some string begins that way.
"""

import numpy as np
import pyarrow as pa
from numba import njit

from tailrex.corpus.characters import LOWER, SPACE
from tailrex.corpus.text import Text
from tailrex.data.ragged import Array
from tailrex.kernels.octets import ONE, SEED, WIDTH, character_starts, eight, hash_span, low_bits, slot_of, within
from tailrex.kernels.simd import inlined, lowest_bit

_GOES_ON = 1
"""The lowest bit of a value says that a longer string begins this way. The rest count a string from 1."""
_AHEAD = 3
"""Bytes after a string's first token that the filter takes in, if it has as many, so that not every "the" passes."""
_CHUNK = 64 * WIDTH


class Matcher:
    """The strings must be distinct, and have no white space at either end."""

    def __init__(self, strings: pa.Array) -> None:
        text = Text.of(strings)
        self._filter = np.zeros(_power_of_two(len(strings)), np.uint64)
        size = _power_of_two(1.5 * _count_tokens(text.data, text.kind, text.offsets))
        self._keys, self._values = np.zeros(size, np.uint64), np.zeros(size, np.uint32)
        _fill(text.data, text.kind, text.offsets, self._filter, self._keys, self._values)

    def find(self, text: Text) -> Array:
        """[3, N]: the string, start and end of every occurrence, overlapping ones included, in the text's order."""
        found, count = np.empty((3, 0), np.int64), len(text.data) // 32
        while count > found.shape[1]:
            found = np.empty((3, count), np.int64)
            count = _find(text.data, text.kind, self._filter, self._keys, self._values, found)
        return found[:, :count]


def _power_of_two(least: float) -> int:
    return 1 << int(least).bit_length()


@inlined
def _edges(data: Array, kind: Array, at: int) -> np.uint64:
    """The mask of the places where one token or space ends and the next begins."""
    return character_starts(data, at) & ~(within(kind, at, LOWER, 255) & within(kind, at - 1, LOWER, 255))


@inlined
def _token_end(data: Array, kind: Array, at: int) -> int:
    """Of the token at `at`, or of the one after the space there."""
    at += 1 + (data[at] == ord(" "))
    while not _edges(data, kind, at):
        at += WIDTH
    return at + lowest_bit(_edges(data, kind, at))


@inlined
def _filter_place(data: Array, at: int, size: int, passes: Array) -> tuple[np.uint64, np.uint64]:
    """The item and the bit that stand for `size` bytes, or for their first eight."""
    mixed = (eight(data, at) & low_bits(8 * size)) * np.uint64(0x9E3779B97F4A7C15)
    place = mixed >> np.uint64(58 - lowest_bit(np.uint64(len(passes))))
    return place >> np.uint64(6), ONE << (place & np.uint64(63))


@njit(cache=True, nogil=True)
def _count_tokens(data: Array, kind: Array, offsets: Array) -> int:
    count = 0
    for row in range(len(offsets) - 1):
        at = offsets[row]
        while at < offsets[row + 1] - 1:
            at, count = _token_end(data, kind, at), count + 1
    return count


@njit(cache=True, nogil=True)
def _fill(data: Array, kind: Array, offsets: Array, passes: Array, keys: Array, values: Array) -> None:
    for row in range(len(offsets) - 1):
        at, last, state = offsets[row], offsets[row + 1] - 1, SEED
        size = _token_end(data, kind, at) - at
        item, bit = _filter_place(data, at, size + _AHEAD * (at + size + _AHEAD <= last), passes)
        passes[item] |= bit
        while at < last:
            end = _token_end(data, kind, at)
            at, state = end, hash_span(data, at, end, state)
            slot = slot_of(keys, state)
            keys[slot] = state
            values[slot] |= _GOES_ON if at < last else (row + 1) << 1


@njit(cache=True, nogil=True)
def _find(data: Array, kind: Array, passes: Array, keys: Array, values: Array, found: Array) -> int:
    """Put as many occurrences as fit into `found`, and count them all."""
    count = 0
    starts, last = np.empty(_CHUNK + 1, np.int64), len(data) - 2 * WIDTH
    for chunk in range(WIDTH, last, _CHUNK):
        for start in starts[: _filter_tokens(data, kind, chunk, min(chunk + _CHUNK, last), passes, starts)]:
            at, state, value = start, SEED, _GOES_ON
            while value & _GOES_ON:
                end = _token_end(data, kind, at)
                at, state = end, hash_span(data, at, end, state)
                slot = slot_of(keys, state)
                value = values[slot]
                if count < found.shape[1]:
                    found[0, count], found[1, count], found[2, count] = (value >> 1) - 1, start, end
                count += value > _GOES_ON
    return count


@njit(cache=True, nogil=True)
def _filter_tokens(data: Array, kind: Array, first: int, last: int, passes: Array, starts: Array) -> int:
    """Put the tokens that pass into `starts`, and count them. No branch depends on a token, so none is mispredicted."""
    count = 0
    for block in range(first, last, WIDTH):
        edges, later = _edges(data, kind, block), _edges(data, kind, block + 8)
        tokens = edges & ~within(kind, block, SPACE, SPACE) & low_bits(last - block)
        while tokens:
            place = lowest_bit(tokens)
            tokens &= tokens - ONE
            following = edges >> np.uint64(place) >> ONE | later >> np.uint64(56) << np.uint64(63 - place)
            at, size = block + place, lowest_bit(following) + 1
            item, bit = _filter_place(data, at, size, passes)
            longer_item, longer_bit = _filter_place(data, at, size + _AHEAD, passes)
            starts[np.uint64(count)] = at
            count += passes[item] & bit | passes[longer_item] & longer_bit != 0
    return count
