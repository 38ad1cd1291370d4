"""From the mentions in each sentence to pairs of entities."""

import numpy as np
from numba import njit

from tailrex.corpus.text import SPACE
from tailrex.data.ragged import Array


@njit(cache=True, nogil=True)
def code_point_spans(data: Array, kind: Array, origin: Array, start: Array, end: Array) -> Array:
    """[M, 2]: ordered byte spans as code points of their sentences, which begin after any white space at `origin`."""
    spans = np.empty((len(start), 2), np.int32)
    at = points = 0
    for row in range(len(start)):
        if row == 0 or origin[row] != origin[row - 1]:
            at, points = origin[row], 0
            while kind[at] == SPACE:
                at += 1
        for side, stop in enumerate((start[row], end[row])):
            while at < stop:
                points += data[at] & 0xC0 != 0x80
                at += 1
            spans[row, side] = points
    return spans


@njit(cache=True, nogil=True)
def closest_pairs(offsets: Array, entity: Array, spans: Array) -> Array:
    """[N, 2]: for every two entities in a sentence, the rows of their closest mentions, the lower entity first.

    Sentence s owns mentions `offsets[s]` up to `offsets[s + 1]`. Of equally close mentions the earliest stand.
    """
    sizes = np.diff(offsets)
    found = np.empty(((sizes * (sizes - 1) // 2).sum(), 2), np.int64)
    count = 0
    for sentence in range(len(sizes)):
        first, size = offsets[sentence], sizes[sentence]
        if size < 2:
            continue
        local = np.array([np.argmax(entity[first : first + size] == entity[first + at]) for at in range(size)])
        slot = np.full((size, size), -1)
        for left in range(first, first + size):
            for right in range(left + 1, first + size):
                if entity[left] == entity[right]:
                    continue
                low, high = (left, right) if entity[left] < entity[right] else (right, left)
                row = slot[local[low - first], local[high - first]]
                if row < 0:
                    row = slot[local[low - first], local[high - first]] = count
                    count += 1
                elif _gap(spans, low, high) >= _gap(spans, found[row, 0], found[row, 1]):
                    continue
                found[row, 0], found[row, 1] = low, high
    return found[:count]


@njit(cache=True, nogil=True)
def _gap(spans: Array, one: int, other: int) -> int:
    return spans[max(one, other), 0] - spans[min(one, other), 1]
