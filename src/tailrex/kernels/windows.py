"""Pack the tokens of a batch of instances end to end, with no padding."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array

EDGE, HEAD_MASK, TAIL_MASK = range(3)
"""Reserved word ids."""

MARGIN = 4
"""Tokens kept outside the two mentions when the middle of a sentence has to go."""


@njit(cache=True, nogil=True)
def pack(
    words: Array, starts: Array, sentence: Array, marks: Array, max_length: int, mask: bool
) -> tuple[Array, Array, Array]:
    """The packed words, each instance's offset, and [S, 2] where its head and tail start.

    Every instance stands between two EDGE words, which positions do not count. With `mask`, each mention becomes one
    reserved word. A long sentence is cut to a window around the pair, or loses its middle if the pair does not fit.
    """
    lengths = starts[sentence + 1] - starts[sentence] + 2
    packed = np.empty(np.minimum(lengths, max_length).sum() + 2 * len(sentence), np.int32)
    offsets = np.zeros(len(sentence) + 1, np.int64)
    anchors = np.empty((len(sentence), 2), np.int32)
    masked = np.empty(lengths.max() if len(sentence) else 0, words.dtype)
    for row, text in enumerate(sentence):
        tokens = words[starts[text] : starts[text + 1]]
        swapped = int(marks[row, 2] < marks[row, 0])
        first, second = int(marks[row, 2 * swapped]), int(marks[row, 2 - 2 * swapped])
        if mask or len(tokens) == 0:
            first_end, second_end = marks[row, 2 * swapped + 1], marks[row, 3 - 2 * swapped]
            size = append(masked, 0, tokens, 0, first)
            masked[size] = HEAD_MASK + swapped
            second = append(masked, size + 1, tokens, first_end, second)
            masked[second] = TAIL_MASK - swapped
            tokens = masked[: append(masked, second + 1, tokens, max(first_end, second_end), len(tokens))]

        size = min(len(tokens), max_length)
        excess = len(tokens) - size
        skipped = min(max(0, second - first + 1 + 2 * MARGIN - size), excess)
        begin = min(max(0, (first + second - skipped + 1 - size) // 2), excess - skipped)
        cut = (first + second - skipped) // 2 + 1 if skipped else begin
        packed[offsets[row]] = EDGE
        end = append(packed, offsets[row] + 1, tokens, begin, cut)
        end = append(packed, end, tokens, cut + skipped, begin + size + skipped)
        packed[end] = EDGE
        offsets[row + 1] = end + 1
        anchors[row, swapped], anchors[row, 1 - swapped] = first - begin, second - begin - skipped
    return packed[: offsets[-1]], offsets, anchors


@njit(cache=True, inline="always")
def append(target: Array, size: int, source: Array, start: int, end: int) -> int:
    """Copy `source[start:end]` behind the first `size` items of `target`, and return how many that has then."""
    for index in range(end - start):  # unsigned, so that the loop is vectorised
        target[np.uint64(size + index)] = source[np.uint64(start + index)]
    return size + max(end - start, 0)


@njit(cache=True, nogil=True)
def renumber(ids: Array, limit: int) -> tuple[Array, Array]:
    """The distinct ids in order, and each id's index among them. Like `np.unique`, without its sort."""
    rank = np.zeros(limit, np.int32)
    for value in ids:
        rank[value] = 1
    distinct = np.flatnonzero(rank)
    for index, value in enumerate(distinct):
        rank[value] = index
    return distinct, rank[ids]
