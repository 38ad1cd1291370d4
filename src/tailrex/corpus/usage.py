"""How often a text uses each word away from the start of a sentence, where its case means something."""

import numpy as np
import pyarrow as pa
from numba import njit

from tailrex.corpus.sentences import Sentences, trimmed
from tailrex.corpus.text import Text
from tailrex.data.ragged import Array
from tailrex.kernels.octets import ONE, WIDTH, hash_spans, holds, low_bits, slot_of, within
from tailrex.kernels.simd import inlined, lowest_bit
from tailrex.kernels.tokens import hash_table

_AT_ONCE = 1 << 8
"""Sentences. Their words are found, hashed and counted in a loop each, so that waits for memory overlap."""


def count_inner_words(text: Text) -> tuple[pa.Array, Array]:
    """The distinct words that follow a space, without their closing punctuation, and their uses."""
    cuts = Sentences.of(text).cuts
    starts, ends, uses = _count(text.data, *trimmed(text.kind, cuts[:-1], cuts[1:]))
    return text.strings(starts, ends), uses


@njit(cache=True, nogil=True)
def _count(data: Array, firsts: Array, lasts: Array) -> tuple[Array, Array, Array]:
    # Room for the worst case costs nothing: pages that stay untouched are never backed.
    found, distinct = np.empty((3, len(data) // 2), np.int64), np.empty(len(data) // 2, np.uint64)
    keys, rows = hash_table(distinct[:0])
    count = 0
    for part in range(0, len(firsts), _AT_ONCE):
        starts, ends = _inner_words(data, firsts[part : part + _AT_ONCE], lasts[part : part + _AT_ONCE])
        for word, key in enumerate(hash_spans(data, starts, ends)):
            slot = slot_of(keys, key)
            if rows[slot] >= 0:
                found[2, rows[slot]] += 1
                continue
            keys[slot], rows[slot], distinct[count] = key, count, key
            found[0, count], found[1, count], found[2, count] = starts[word], ends[word], 1
            count += 1
            if 2 * count >= len(keys):
                keys, rows = hash_table(distinct[:count])
    return found[0, :count].copy(), found[1, :count].copy(), found[2, :count].copy()


@njit(cache=True, nogil=True)
def _inner_words(data: Array, firsts: Array, lasts: Array) -> tuple[Array, Array]:
    starts, ends = np.empty((2, (lasts[-1] - firsts[0]) // 2), np.int64)
    count = 0
    for sentence, last in enumerate(lasts):
        for block in range(firsts[sentence] + 1, last, WIDTH):
            words = _blanks(data, block - 1) & ~_blanks(data, block) & low_bits(last - block)
            while words:
                start = end = block + lowest_bit(words)
                words &= words - ONE
                while not _blanks(data, end) and end < last:
                    end += WIDTH
                end = min(end + lowest_bit(_blanks(data, end)), last)
                end -= _closes(data, end - 1)  # the common case, without a branch
                while _closes(data, end - 1):
                    end -= 1
                starts[count], ends[count] = start, end
                count += 1
    return starts[:count], ends[:count]


@inlined
def _blanks(data: Array, at: int) -> np.uint64:
    return within(data, at, ord(" "), ord(" ")) | within(data, at, ord("\t"), ord("\r"))


@inlined
def _closes(data: Array, at: int) -> bool:
    return holds(data, at, '.,;:!?)"')
