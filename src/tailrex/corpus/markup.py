"""What a view replaces beyond single characters: tags, citation marks, and the breaks of hard-wrapped text."""

import html
import re
from collections.abc import Iterator

import numpy as np
from numba import njit

from tailrex.corpus.characters import LOWER, SPACE
from tailrex.corpus.text import Text
from tailrex.data.ragged import Array
from tailrex.formats.prose import MAX_WRAP_COLUMNS, join_lines, soft_breaks
from tailrex.kernels.octets import ONE, WIDTH, bit_count, holds, low_bits, within
from tailrex.kernels.simd import inlined, lowest_bit

Edit = tuple[int, int, str]
"""A span of bytes, and the character or short word that takes its place, if any."""

_ATTRIBUTES = rb"(?: [a-z-]{1,30}=[^<>\n]{0,500})? ?/?>"
_MARKUP = re.compile(
    rb"(?P<footnote>(?<=[a-z]{2}[a-z.,])<sup>\d{1,3}(?:[,-]\d{1,3}){0,9}</sup>)"
    + rb"|(?P<inline>(?i:</?(?:a|abbr|b|cite|em|font|i|mark|q|s|small|span|strong|su[bp]|u)%b)|\*\*\*?)" % _ATTRIBUTES
    + rb"|(?P<block>(?i:</?(?:br|div|h[1-6]|li|[ou]l|p|t[dhr])%b))" % _ATTRIBUTES
    + rb"|(?P<citation>(?<=\S)\[(?:\d{1,3}(?:(?:, ?|-|\xe2\x80\x93)\d{1,3}){0,9}|note \d\d?|citation needed)\])"
    + rb"|(?P<and>(?<= )&(?:amp;)?(?=\s))"
    + rb"|(?P<reference>&(?:[A-Za-z]{2,8}|#\d{2,5}|#x[0-9A-Fa-f]{2,4});)"
)
_REPLACEMENTS = {"footnote": "", "inline": "", "block": "\n", "citation": "", "and": "and"}
_OPEN_SHARE = 0.2
"""In hard-wrapped text, more of the lines lack a stop, and fewer are wide."""


def markup_edits(text: Text) -> list[Edit]:
    """In order. They may overlap, but none takes in the end of a document."""
    places, buffer = _places(text.data, text.offsets[0], text.offsets[-1]), text.data.data
    is_break = text.data[places] == ord("\n")
    edits = list(_wrapped(text, places[is_break]))
    places = places[~is_break]
    document_ends = text.offsets[np.searchsorted(text.offsets, places, side="right")] - 1
    for start, limit in zip(places.tolist(), document_ends.tolist(), strict=True):
        if not (match := _MARKUP.match(buffer, start, limit)):
            continue
        if match.lastgroup != "reference":
            edits.append((*match.span(), _REPLACEMENTS[match.lastgroup or ""]))
        elif len(character := html.unescape(match[0].decode())) == 1:
            edits.append((*match.span(), character))
    return sorted(edits)


def _wrapped(text: Text, breaks: Array) -> Iterator[Edit]:
    for row in np.flatnonzero(_may_be_wrapped(text.data, text.kind, text.offsets, breaks)).tolist():
        first, last = text.offsets[row : row + 2]
        lines = [line.strip() for line in text.data[first : last - 1].tobytes().decode().split("\n")]
        own = breaks[np.searchsorted(breaks, first) :]
        for index in soft_breaks(lines):
            around = f"{lines[index][-2:]}\n{lines[index + 1][:12]}"
            lost = len(around) - len(join_lines(around))  # the break, and perhaps a hyphen before it
            start = end = int(own[index])
            while text.kind[start - 1] == SPACE:
                start -= 1
            while text.kind[end] == SPACE:
                end += 1
            yield start - len(lines[index][-1].encode()) * (lost > 1), end, "" if lost else " "


@inlined
def _marks(data: Array, at: int, last: int) -> np.uint64:
    marks = within(data, at, ord("\n"), ord("\n"))
    marks |= within(data, at, ord("<"), ord("<")) | within(data, at, ord("["), ord("["))
    return (marks | within(data, at, ord("&"), ord("&")) | within(data, at, ord("*"), ord("*"))) & low_bits(last - at)


@njit(cache=True, nogil=True)
def _places(data: Array, first: int, last: int) -> Array:
    """Of line breaks, and where markup may begin."""
    count = 0
    for block in range(first, last, WIDTH):
        count += bit_count(_marks(data, block, last))
    places, count = np.empty(count, np.int64), 0
    for block in range(first, last, WIDTH):
        marks = _marks(data, block, last)
        while marks:
            places[count], count = block + lowest_bit(marks), count + 1
            marks &= marks - ONE
    return places


@njit(cache=True, nogil=True)
def _may_be_wrapped(data: Array, kind: Array, offsets: Array, breaks: Array) -> Array:
    """For each document. It spares most of them the slow look at each line."""
    wrapped, row = np.zeros(len(offsets) - 1, np.bool_), 0
    line, lines, narrow, wide = offsets[0], 0, 0, 0
    for at in breaks:
        if at + 1 == offsets[row + 1]:
            wrapped[row] |= narrow > _OPEN_SHARE * lines and wide <= _OPEN_SHARE * lines
            row, lines, narrow, wide = row + 1, 0, 0, 0
        elif at > line + 1:
            is_open = not holds(data, at - 1 - holds(data, at - 1, " \r"), '.!?")') and not holds(data, at + 1, "\r\n")
            wrapped[row] |= is_open and kind[at + 1] == LOWER
            is_wide = at - line > 2 * MAX_WRAP_COLUMNS
            lines, narrow, wide = lines + 1, narrow + (is_open and not is_wide), wide + is_wide
        line = at + 1
    return wrapped
