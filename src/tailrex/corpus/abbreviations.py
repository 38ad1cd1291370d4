"""Short forms that a text defines, as in "Northern Grain Exchange (NGE)"."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numba import njit

from tailrex.corpus.characters import DIGIT, LOWER, QUOTE, UPPER
from tailrex.corpus.matcher import Matcher
from tailrex.corpus.text import Text
from tailrex.data.ragged import Array
from tailrex.kernels.octets import ONE, holds, low_bits, reads, within
from tailrex.kernels.simd import inlined

_SHORT = r"""(?P<quote>["“])?(?P<short>\w[^\s()[\]"”,;]{1,11})["”]?"""
_CALLED = r"(?:or|hereafter|hereinafter|(?:also )?known as|abbreviated(?: as| to)?)"
_DEFINITION = re.compile(rf"""(?:,? \w{{2,4}}\.)?["”]?(?: ?[([](?:{_CALLED} )?|, {_CALLED} )(?:the )?{_SHORT}[)\],;]""")
_SHORT_FIRST = re.compile(rf"(?<!\w){_SHORT} \((?:the )?\Z")
_STOP = ord(".")
REACH = 48
"""Bytes or characters on either side of a name that hold a definition."""


def defined_beside(before: str, name: str, after: str) -> str | None:
    """The short form that follows a name, or that the name explains in brackets.

    The name must have its letters in order and begin with the first, which is the test of Schwartz and Hearst (2003).
    In quotes, any word of the name will do too.
    """
    match = _DEFINITION.match(after) or (after.startswith(")") and _SHORT_FIRST.search(before))
    if not match or not re.search("[A-Z]", short := match["short"]):
        return None
    if match["quote"] and short != name and short in name.split():
        return short
    if sum(each.isupper() or each.isdigit() for each in short) < 2:
        return None
    letters = [letter for letter in short.removesuffix("s").casefold() if letter.isalnum()]
    rest = iter(name := name.casefold().removeprefix("the "))
    fits = len(letters) < len(name) - 1 and letters[0] == name[0] and all(letter in rest for letter in letters)
    return short if fits else None


def abbreviations(text: Text, form: Array, start: Array, end: Array) -> Array:
    """[3, N]: the form, start and end of each use of a short form that its document defines for one of these names."""
    meanings: dict[tuple[int, str], int] = {}
    rows = np.flatnonzero(_may_define(text.data, text.kind, start, end))
    rows = rows[np.argsort(start[rows], kind="stable")]
    documents = np.searchsorted(text.offsets, start[rows], side="right") - 1
    for document, own, first, last in np.stack([documents, form[rows], start[rows], end[rows]], axis=1).tolist():
        edges = pairwise((first - REACH, first, last, last + REACH))
        if short := defined_beside(*(text.data[left:right].tobytes().decode(errors="ignore") for left, right in edges)):
            meanings.setdefault((document, short), own)
            meanings.setdefault((document, short[:-1] if short.endswith("s") else short + "s"), own)
    if not meanings:
        return np.zeros((3, 0), np.int64)

    shorts, documents = sorted({short for _, short in meanings}), np.unique([document for document, _ in meanings])
    part = Text.of(text.strings(text.offsets[documents], text.offsets[documents + 1] - 1))
    short, start, end = Matcher(pa.array(shorts)).find(part)
    row = np.searchsorted(part.offsets, start, side="right") - 1
    uses = zip(documents[row].tolist(), short.tolist(), strict=True)
    form = np.array([meanings.get((document, shorts[each]), -1) for document, each in uses], np.int64)
    shift = (text.offsets[documents] - part.offsets[:-1])[row]
    return np.stack([form, start + shift, end + shift])[:, form >= 0]


@njit(cache=True, nogil=True)
def _may_define(data: Array, kind: Array, starts: Array, ends: Array) -> Array:
    """Whether a bracket or a comma is close, with a quote or capitals that begin no ordinary word."""
    found = np.empty(len(ends), np.bool_)
    for row, end in enumerate(ends):
        brackets = within(data, end, ord("("), ord("(")) | within(data, end, ord("["), ord("["))
        opens = brackets & low_bits(9) != 0 or (reads(data, end, ", ") and holds(data, end + 2, "ahko"))
        quotes = (brackets << ONE) & within(kind, end, QUOTE, QUOTE) & low_bits(10) != 0 or reads(data, end, " (the ")
        is_explanation = holds(data, end, ")") and _acronyms(data, kind, starts[row] - 12) & low_bits(11) != 0
        found[row] = (opens and (quotes or _acronyms(data, kind, end) & low_bits(24) != 0)) or is_explanation
    return found


@inlined
def _acronyms(data: Array, kind: Array, at: int) -> np.uint64:
    odd = within(kind, at + 1, UPPER, DIGIT) | within(kind, at - 1, LOWER, DIGIT) | within(data, at - 1, _STOP, _STOP)
    return within(kind, at, UPPER, UPPER) & odd
