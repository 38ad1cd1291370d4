"""From the mentions in each sentence to pairs of entities."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array
from tailrex.kernels.octets import WIDTH, bit_count, character_starts, low_bits
from tailrex.kernels.simd import inlined


@njit(cache=True, nogil=True)
def code_point_spans(data: Array, origin: Array, start: Array, end: Array) -> Array:
    """[M, 2]: ordered byte spans as code points of their sentences, which begin at `origin`."""
    spans = np.empty((len(start), 2), np.int32)
    for row in range(len(start)):
        if row and origin[row] == origin[row - 1]:
            spans[row, 0] = spans[row - 1, 1] + _code_points(data, end[row - 1], start[row])
        else:
            spans[row, 0] = _code_points(data, origin[row], start[row])
        spans[row, 1] = spans[row, 0] + _code_points(data, start[row], end[row])
    return spans


@inlined
def _code_points(data: Array, start: int, end: int) -> int:
    count = 0
    for block in range(start, end, WIDTH):
        count += bit_count(character_starts(data, block) & low_bits(end - block))
    return count


@njit(cache=True, nogil=True)
def closest_pairs(offsets: Array, entity: Array, spans: Array) -> Array:
    """[N, 2]: for every two entities in a sentence, the rows of their closest mentions, the lower entity first.

    Sentence s owns mentions `offsets[s]` up to `offsets[s + 1]`. Of equally close mentions the earliest stand.
    """
    sizes = np.diff(offsets)
    room = most = count = 0
    for size in sizes:
        room, most = room + size * (size - 1) // 2, max(most, size)
    found, local = np.empty((room, 2), np.int64), np.empty(most, np.int64)
    slot = np.full((most, most), -1)
    for sentence in range(len(sizes)):
        first, size = offsets[sentence], sizes[sentence]
        earlier_pairs = count
        for at in range(size):
            local[at] = 0
            while entity[first + local[at]] != entity[first + at]:
                local[at] += 1
        for left in range(first, first + size):
            for right in range(left + 1, first + size):
                if entity[left] == entity[right]:
                    continue
                low, high = (left, right) if entity[left] < entity[right] else (right, left)
                row = slot[local[low - first], local[high - first]]
                if row < earlier_pairs:
                    row = slot[local[low - first], local[high - first]] = count
                    count += 1
                elif _gap(spans, low, high) >= _gap(spans, found[row, 0], found[row, 1]):
                    continue
                found[row, 0], found[row, 1] = low, high
    return found[:count]


@inlined
def _gap(spans: Array, one: int, other: int) -> int:
    return spans[max(one, other), 0] - spans[min(one, other), 1]
