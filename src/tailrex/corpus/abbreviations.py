"""Short forms that a text defines, as in "Northern Grain Exchange (NGE)"."""

import re

import numpy as np
import pyarrow as pa
from numba import njit

from tailrex.corpus.characters import DIGIT, LOWER, UPPER
from tailrex.corpus.matcher import Matcher
from tailrex.corpus.text import Text
from tailrex.data.ragged import Array
from tailrex.kernels.octets import low_bits, within

_DEFINITION = re.compile(r"""(?:,? \w{2,4}\.)?["”]? ?\((?:the |or )?["“]?(\w[^\s()"”,;]{1,11})["”]?[),;]""")
REACH = 40
"""Bytes or characters after a name that hold a definition."""


def defined_after(name: str, following: str) -> str | None:
    """The short form that follows a name in brackets, if the name has its letters in order and begins with the first.

    That is the test of Schwartz and Hearst (2003).
    """
    match = _DEFINITION.match(following)
    if not match or sum(each.isupper() or each.isdigit() for each in match[1]) < 2 or not re.search("[A-Z]", match[1]):
        return None
    letters = [letter for letter in match[1].removesuffix("s").casefold() if letter.isalnum()]
    rest = iter(name := name.casefold().removeprefix("the "))
    fits = len(letters) < len(name) - 1 and letters[0] == name[0] and all(letter in rest for letter in letters)
    return match[1] if fits else None


def abbreviations(text: Text, form: Array, start: Array, end: Array) -> Array:
    """[3, N]: the form, start and end of each use of a short form that its document defines for one of these names."""
    meanings: dict[tuple[int, str], int] = {}
    rows = np.flatnonzero(_before_brackets(text.data, text.kind, end))
    rows = rows[np.argsort(start[rows], kind="stable")]
    names = text.strings(start[rows], end[rows]).to_pylist()
    documents = np.searchsorted(text.offsets, start[rows], side="right") - 1
    for document, name, own, at in zip(documents.tolist(), names, form[rows].tolist(), end[rows].tolist(), strict=True):
        if short := defined_after(name, text.data[at : at + REACH].tobytes().decode(errors="ignore")):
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
def _before_brackets(data: Array, kind: Array, ends: Array) -> Array:
    """Whether a bracket soon opens, with capitals that begin no ordinary word."""
    found = np.empty(len(ends), np.bool_)
    for row, end in enumerate(ends):
        capitals = within(kind, end, UPPER, UPPER) & low_bits(20)
        odd = capitals & (within(kind, end + 1, UPPER, DIGIT) | within(kind, end - 1, LOWER, DIGIT))
        found[row] = within(data, end, ord("("), ord("(")) & low_bits(9) != 0 and odd != 0
    return found
