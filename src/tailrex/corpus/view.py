"""A text without its typography, in which names and sentences are found, and the way back to the text as written."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numba import njit

from tailrex.corpus.characters import LOWER, categories, classify
from tailrex.corpus.markup import markup_edits
from tailrex.corpus.text import Text
from tailrex.data.ragged import Array
from tailrex.kernels.octets import ONE, WIDTH, bit_count, character_at, copy, holds, low_bits, within
from tailrex.kernels.simd import inlined, lowest_bit
from tailrex.kernels.tokens import PLANE

_UNCHANGED = -1
_ACCENTS = (0x300, 0x370)
_LETTERS = dict(zip("ØøŁłĐđÐðıßÆæŒœÞþ", [*"OoLlDdDdi", "ss", "Ae", "ae", "Oe", "oe", "Th", "th"], strict=True))
_SIGNS = {"‐": "-", "‑": "-", "<": "=", "\n": "\n"} | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
"""sentencex would take all from a "<" to the next ">" for one bracket."""
_DECOMPOSED = (*range(0xC0, 0x500), *range(0x1E00, 0x2000), *range(0xFB00, 0xFB07), *range(0xFF10, 0xFF5B))
"""Latin, Greek and Cyrillic, ligatures, and full-width forms."""
_APOSTROPHES = tuple(map(ord, "’‘ʼʻ´′"))


@dataclass(frozen=True)
class View:
    """All positions are byte offsets."""

    written: Text
    plain: Text
    """Without accents, ligatures, odd or repeated spaces, and what `markup_edits` finds."""
    edits: Array
    """[4, E]: the start and end of each change in `plain`, then in `written`. The first changes nothing."""

    @classmethod
    def of(cls, text: Text) -> "View":
        given = np.array([(start, end, _plain(new)) for start, end, new in markup_edits(text)], np.int64)
        data, edits = _rewrite(text.data, text.offsets[0], text.offsets[-1], _replacements(), given.reshape(-1, 3))
        if edits.shape[1] == 1:
            return cls(text, text, edits)
        data.flags.writeable = False
        return cls(text, Text(data, classify(data), _to_plain(edits, text.offsets)), edits)

    def folded(self) -> Text:
        """`plain` in lower case, with a space for each hyphen between words. Its positions and kinds are the same."""
        data = np.empty_like(self.plain.data)
        _fold(self.plain.data, self.plain.kind, _lower_case(), data)
        data.flags.writeable = False
        return Text(data, self.plain.kind, self.plain.offsets)

    def to_plain(self, places: Array) -> Array:
        return _to_plain(self.edits, places)

    def to_written(self, places: Array, *, after_removed: bool) -> Array:
        """Where something was removed at a place, `after_removed` says on which side of it the result lies."""
        starts, ends, written_starts, written_ends = self.edits
        return _moved(starts, ends, written_starts, written_ends, np.ascontiguousarray(places), after_removed)

    def written_spans(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Without what was removed on either side."""
        return self.to_written(starts, after_removed=True), self.to_written(ends, after_removed=False)


def _to_plain(edits: Array, places: Array) -> Array:
    return _moved(edits[2], edits[3], edits[0], edits[1], np.ascontiguousarray(places), False)


@njit(cache=True, nogil=True)
def _moved(starts: Array, ends: Array, new_starts: Array, new_ends: Array, places: Array, after_empty: bool) -> Array:
    """Places across edits, from spans to new spans. One inside an edit goes to its end."""
    moved, row = np.empty_like(places), 0
    for at, place in enumerate(places):
        limit = place + after_empty
        if starts[row] >= limit or (row + 1 < len(starts) and starts[row + 1] < limit):  # seldom, if they are in order
            row = np.searchsorted(starts, limit) - 1
        is_start = starts[row] == place < ends[row]
        moved[at] = new_starts[row] if is_start else new_ends[row] + max(place - ends[row], 0)
    return moved


def _packed(replacement: str) -> int:
    return int.from_bytes(replacement.encode(), "little")


@lru_cache(1 << 10)
def _plain(replacement: str) -> int:
    """Packed. A single character, such as that of "&eacute;", is replaced in turn."""
    further = _replacements()[ord(replacement)] if len(replacement) == 1 and ord(replacement) < PLANE else _UNCHANGED
    return _packed(replacement) if further == _UNCHANGED else int(further)


@cache
def _replacements() -> Array:
    """For each code point, its packed replacement, which is never longer."""
    plain = {chr(point): " " for point in range(0x3001) if chr(point).isspace()}
    for character in (chr(point) for point in _DECOMPOSED if categories()[point][0] in "LN"):
        parts = [part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part)]
        letters = "".join(_LETTERS.get(part, part) for part in parts)
        if letters != character and letters.isalnum() and len(letters.encode()) <= len(character.encode()):
            plain[character] = letters
    plain |= _SIGNS | dict.fromkeys(map(chr, range(*_ACCENTS)), "")
    table = np.full(PLANE, _UNCHANGED)
    table[[ord(character) for character in plain]] = [_packed(new) for new in plain.values()]
    return table


@cache
def _lower_case() -> Array:
    """[code point, byte], for the characters of two bytes."""
    pairs = [(chr(point).encode(), chr(point).casefold().encode()) for point in range(0x80, 0x800)]
    return np.array([(0, 0)] * 0x80 + [tuple(new if len(new) == 2 else old) for old, new in pairs], np.uint8)


@inlined
def _odd(data: Array, at: int, last: int) -> np.uint64:
    spaces = within(data, at, ord(" "), ord(" ")) & within(data, at - 1, ord(" "), ord(" "))
    controls = within(data, at, 0, 0x1F) & ~within(data, at, ord("\n"), ord("\n"))
    marks = spaces | controls | within(data, at, 0xC0, 0xEF) | within(data, at, ord("<"), ord("<"))
    return marks & low_bits(last - at)


@inlined
def _replacement(data: Array, at: int, point: int, size: int, replacements: Array) -> int:
    if point in _APOSTROPHES:  # within a word it is no quote
        return ord("'") if _is_letter(data, at - 1) and _is_letter(data, at + size) else _UNCHANGED
    return 0 if point == ord("\r") and holds(data, at + 1, "\n") else replacements[point]


@inlined
def _is_letter(data: Array, at: int) -> bool:
    return ord("a") <= data[at] | 0x20 <= ord("z")


@njit(cache=True, nogil=True)
def _rewrite(data: Array, first: int, last: int, replacements: Array, given: Array) -> tuple[Array, Array]:
    """The plain buffer and its edits. A given edit wins over characters and later edits inside it."""
    plain = np.empty(len(data) + 2 * len(given), np.uint8)
    room = 1 + len(given)
    for block in range(first, last, WIDTH):
        room += bit_count(_odd(data, block, last))
    edits = np.empty((room, 4), np.int64)
    edits[0] = 0
    count, done, size, row = 1, 0, 0, 0
    for block in range(first, last, WIDTH):
        marks = _odd(data, block, last)
        while True:
            start = block + lowest_bit(marks) if marks else min(block + WIDTH, last)
            point = 0
            if row < len(given) and given[row, 0] <= start - (marks == 0):
                start, end, new = given[row, 0], given[row, 1], given[row, 2]
                row += 1
            elif marks:
                marks &= marks - ONE
                point, width = character_at(data, start)
                end, new = start + width, _replacement(data, start, point, width, replacements)
            else:
                break
            if start < done or new == _UNCHANGED:
                continue
            copy(plain, size, data, done, start - done)
            size = place = size + start - done
            while new and not (new == ord(" ") and plain[size - 1] == ord(" ")):
                plain[size], size, new = new & 0xFF, size + 1, new >> 8
            while plain[size - 1] == ord(" ") and data[end] == ord(" "):
                end += 1
            if _ACCENTS[0] <= point < _ACCENTS[1] and plain[size - 1] > ord(" "):  # it belongs to its letter
                count -= done == start
                place, start = (edits[count, 0], edits[count, 2]) if done == start else (size - 1, start - 1)
            edits[count, 0], edits[count, 1], edits[count, 2], edits[count, 3] = place, size, start, end
            count, done = count + 1, end
    if count > 1:
        copy(plain, size, data, done, len(data) - done)
    return plain[: size + len(data) - done], edits[:count].T.copy()


@njit(cache=True, nogil=True)
def _fold(data: Array, kind: Array, lower_case: Array, folded: Array) -> None:
    for at in range(len(data)):
        folded[at] = data[at] + 0x20 * (ord("A") <= data[at] <= ord("Z"))
    for block in range(WIDTH, len(data) - 2 * WIDTH, WIDTH):
        marks = within(data, block, 0xC0, 0xDF) | within(data, block, ord("-"), ord("-"))
        while marks:
            at = block + lowest_bit(marks)
            marks &= marks - ONE
            if data[at] != ord("-"):
                point = character_at(data, at)[0]
                folded[at], folded[at + 1] = lower_case[point, 0], lower_case[point, 1]
            elif kind[at - 1] >= LOWER and kind[at + 1] >= LOWER:
                folded[at] = ord(" ")
