"""The ends of sentences that are plain from their punctuation, and the stretches of text where some are not.

A plain end is a single stop between two words, outside brackets and quotes or just before a closing quote. The tests
hold this to sentencex, which judges all the rest. A line is intricate if its marks may act across sentences, as those
of lists and unpaired quotes do, and then all of it is in doubt.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from tailrex.corpus.characters import CASELESS, DIGIT, LOWER, OTHER, QUOTE, SPACE, UNSPACED, categories
from tailrex.corpus.text import Text
from tailrex.data.ragged import Array
from tailrex.kernels.octets import (
    ONE,
    WIDTH,
    bit_count,
    character_at,
    character_starts,
    eight,
    holds,
    low_bits,
    reads,
    within,
)
from tailrex.kernels.simd import inlined, lowest_bit
from tailrex.kernels.tokens import PLANE

# What a character does to a sentence. The role of an opening quote is the code point of its closer.
_NOTHING, _STOP, _OPENS, _CLOSES, _APOSTROPHE, _LINE_END, _INTRICATE = range(7)
_ROLES = {
    _INTRICATE: "`@\\‚",
    _NOTHING: "，、：；·،؛’”」》",
    _STOP: ".!?。！？।؟۔",
    _OPENS: "([{<（",
    _CLOSES: ")]}>）",
    _APOSTROPHE: "'",
    _LINE_END: "\n",
    **{ord(closer): opener for opener, closer in ('""', "“”", "‘’", "«»", "„“", "「」", "《》")},
}
_SHORT = 6
"""Bytes of the longest abbreviations, such as "Messrs"."""
_BULLETS = slice(0x25A0, 0x27C0)


class Stops(NamedTuple):
    """A row for each line's end and each plain end of a sentence."""

    cut: Array
    """Where the next sentence begins."""
    word: Array
    """The bytes of the word before the stop, as a number. 0 if it is too long to be an abbreviation."""
    doubtful: Array
    """Whether another sentence may end between the cut before and this one."""


def find_stops(text: Text) -> Stops:
    return Stops(*_find(text.data, text.kind, _roles(), text.offsets[0], text.offsets[-1]))


@cache
def _roles() -> Array:
    roles = np.where(np.isin(categories(), ["Po", "Pi", "Pf", "Cn"]), _INTRICATE, _NOTHING).astype(np.uint16)
    roles[:0x80], roles[_BULLETS] = _NOTHING, _INTRICATE
    for role, characters in _ROLES.items():
        roles[[ord(character) for character in characters]] = role
    return roles


@njit(cache=True, nogil=True)
def _find(data: Array, kind: Array, roles: Array, first: int, last: int) -> tuple[Array, Array, Array]:
    room = 0
    for block in range(first, last, WIDTH):
        room += bit_count(_marks(data, kind, block, last))
    cuts, words, doubts = np.empty(room, np.int64), np.empty(room, np.uint64), np.empty(room, np.bool_)
    count = line_count = closer = 0
    line, bracket, quote = first, -1, -1  # where each opened
    doubtful = intricate = False
    for block in range(first, last, WIDTH):
        marks = _marks(data, kind, block, last)
        while marks:
            at = block + lowest_bit(marks)
            marks &= marks - ONE
            point, size = character_at(data, at)
            role, after = roles[point] if point < PLANE else _INTRICATE, at + size
            if role == _LINE_END:
                if intricate or bracket >= 0 or quote >= 0:
                    count, doubtful = line_count, True
                cuts[count], words[count], doubts[count] = after, 0, doubtful
                count = line_count = count + 1
                line, bracket, quote, closer = after, -1, -1, 0
                doubtful = intricate = False
            elif point == closer and quote >= 0:
                if role != _APOSTROPHE or kind[after] < UNSPACED:  # or else it is inside a word
                    intricate |= bracket > quote or (role == _APOSTROPHE and kind[at - 1] < UNSPACED)
                    quote, closer = -1, 0
            elif role == _STOP:
                intricate |= closer == ord("'")
                if bracket >= 0 or holds(data, after, "\n") or _is_joined(data, at):
                    continue
                intricate |= kind[at - 1] == DIGIT and holds(data, at, ".") and kind[after] >= UNSPACED  # "7.Bg5"
                if quote >= 0:  # only a stop just before the closer counts
                    following, size = character_at(data, after)
                    doubtful |= following != closer and not _reads_on(data, kind, after)
                    after += size
                    if following != closer or holds(data, after, "\n"):
                        continue
                cut = _next_sentence(data, kind, at, after, quote >= 0)
                start = _word_start(kind, at)
                if cut < 0 or holds(data, start - 1, ".") or not _follows_word(data, kind, at, doubtful):
                    doubtful = True
                    continue
                word = eight(data, start) & low_bits(8 * (at - start)) if at - start <= _SHORT else np.uint64(0)
                cuts[count], words[count], doubts[count] = cut, word, doubtful
                count, doubtful = count + 1, False
            elif role == _OPENS:
                intricate |= at == line or kind[line] == SPACE  # it may number a list's item
                intricate |= bracket >= 0 and point == ord("[")  # a footnote ends a sentence even there
                bracket = at if bracket < 0 else bracket
            elif role == _CLOSES:
                intricate |= 0 <= bracket < quote or _may_number_item(data, kind, at)
                bracket = -1
            elif role == _APOSTROPHE:
                if quote < 0 and kind[at - 1] < UNSPACED:
                    intricate |= kind[after] < UNSPACED
                    quote, closer = at, point
            elif role == _INTRICATE:
                intricate = True
            elif role != _NOTHING:
                intricate |= quote >= 0
                quote, closer = at, role
    return cuts[:count], words[:count], doubts[:count]


@inlined
def _marks(data: Array, kind: Array, at: int, last: int) -> np.uint64:
    """The mask of the characters that may have a role."""
    marks = within(kind, at, OTHER, QUOTE) & character_starts(data, at) & ~within(data, at, ord(","), ord("-"))
    return (marks | within(data, at, ord("\n"), ord("\n")) | within(data, at, 0xF0, 0xFF)) & low_bits(last - at)


@inlined
def _is_joined(data: Array, at: int) -> bool:
    """As in "3.14", "example.org" and "Inc., which"."""
    return holds(data, at + 1, "abcdefghijklmnopqrstuvwxyz0123456789,")


@inlined
def _reads_on(data: Array, kind: Array, at: int) -> bool:
    """Whether a quote plainly has more to say."""
    at += holds(data, at, " ")
    return kind[at] >= UNSPACED or holds(data, at, ".,;:(")


@inlined
def _follows_word(data: Array, kind: Array, at: int, doubtful: bool) -> bool:
    """A closer will do too, unless sentencex must judge an earlier stop, from which it looks for the next word."""
    return kind[at - 1] >= UNSPACED or (not doubtful and (holds(data, at - 1, ')]"%') or reads(data, at - 3, "”")))


@inlined
def _word_start(kind: Array, end: int) -> int:
    while LOWER <= kind[end - 1] <= CASELESS:
        end -= 1
    return end


@inlined
def _next_sentence(data: Array, kind: Array, stop: int, after: int, quoted: bool) -> int:
    """Where it plainly begins, or -1."""
    if not holds(data, after, " "):
        return after if data[stop] >= 0x80 and kind[after] == UNSPACED else -1
    start = after + 1
    word = start + (holds(data, start, '"') + 3 * reads(data, start, "“")) * (not quoted)
    may_go_on = quoted and kind[word] in (LOWER, DIGIT)
    is_initial = holds(data, word + 1, ".")
    return -1 if kind[word] < UNSPACED or may_go_on or is_initial else start


@inlined
def _may_number_item(data: Array, kind: Array, at: int) -> bool:
    """As the brackets do in "(a) First (b) Second" and "1) First 2) Second"."""
    if not holds(data, at + 1, " \t") or ord("a") <= data[at + 2] <= ord("z"):
        return False
    end = start = at - holds(data, at - 1, ".")
    while holds(data, start - 1, "0123456789ivxlcdmIVXLCDM"):
        start -= 1
    start = min(start, end - 1)
    return kind[start - 1] == SPACE or (holds(data, start - 1, "(") and (end - start < 3 or kind[start] != DIGIT))
