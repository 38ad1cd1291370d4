"""The occurrences of names in a text, and which of them are mentions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from tailrex.corpus.abbreviations import abbreviations
from tailrex.corpus.casing import EXACT, RECASED, shouted
from tailrex.corpus.characters import DIGIT, LOWER, UPPER
from tailrex.corpus.names import Names
from tailrex.corpus.neighbours import Shapes, judge, lead_sentences, word_before
from tailrex.corpus.sentences import trimmed
from tailrex.corpus.text import Text
from tailrex.corpus.verdicts import KEPT
from tailrex.corpus.view import View
from tailrex.corpus.words import Words
from tailrex.data.ragged import Array
from tailrex.kernels.octets import holds, reads

_DEFINED = -1
"""The agreement of an abbreviation with the form that it stands for."""


class Tagged(NamedTuple):
    """Spans that a tagger marked, which no rule about their neighbours overrides. Positions are written bytes."""

    form: Array
    start: Array
    end: Array
    entity: Array
    """-1 where the form is a known name, which decides."""
    linked: Array
    """The tagger gave an id, so the entity is final."""


UNTAGGED = Tagged(*np.zeros((4, 0), np.int64), np.zeros(0, bool))  # type: ignore[call-arg]


@dataclass(frozen=True)
class Matches:
    """Whole-word occurrences of forms, in order and without overlap. Positions are bytes of the plain text."""

    form: Array
    start: Array
    end: Array
    verdict: Array
    """`KEPT` or a key of `REASONS`. Later stages fill in theirs."""
    doubtful: Array
    """A vague form, or an ordinary word that opens a sentence: a mention only if the document has a surer one."""
    ends_full_name: Array
    """It ends the name of someone who is not an entity."""
    leads: Array
    """It opens a sentence, and so is likely its subject."""
    locative: Array
    """A place's name after "in", "at" or "near"."""
    is_own: Array
    """It is a name or alias of the table, so that leaving it out is worth counting."""
    tag: Array
    """The row of its span in `Tagged`, or -1."""
    entity: Array
    """As in `Tagged`, like `linked`. -1 for a match that no tagger marked."""
    linked: Array

    @property
    def tagged(self) -> Array:
        return self.tag >= 0


def find_matches(view: View, names: Names, words: Words, tags: Tagged = UNTAGGED) -> Matches:
    text, found = view.plain, names.find(view)
    short = abbreviations(text, *found[:3, names.is_name(found[0])])
    found = np.hstack([np.vstack([short, np.full(short.shape[1], _DEFINED)]), found])
    found = found.compress(_is_whole(text.data, text.kind, found[1], found[2]), axis=1)
    found = found.compress(~_describes_next(text, found, names.place), axis=1)
    spans = trimmed(text.kind, view.to_plain(tags.start), view.to_plain(tags.end))
    marked = np.flatnonzero(spans[1] > spans[0])
    found = np.hstack([np.stack([tags.form, *spans, np.full(len(tags.form), EXACT)])[:, marked], found])
    rows = _longest(found[1], found[2], len(text.data))
    (form, start, end, agreement), tagged = found.take(rows, axis=1), rows < len(marked)
    tag = np.append(marked, -1)[np.minimum(rows, len(marked))]
    entity, linked = np.append(tags.entity, -1)[tag], np.append(tags.linked, False)[tag]

    is_plain = names.is_noun[form] | shouted(text.data, text.kind, start, end)
    one_word, place = names.one_word[form] | (agreement == _DEFINED), names.place[form]
    shapes = Shapes(one_word, place, names.is_name(form), names.needs_quotes[form], is_plain, agreement == RECASED)
    verdict, doubtful, ends_full_name, locative = judge(
        text.data, text.kind, form, start, end, shapes, words.roles, names.given, words.capitals_mark_names
    )
    doubtful |= names.is_vague[form]
    verdict[tagged], doubtful[tagged] = KEPT, False
    place[entity >= 0] = names.entity_is_place[entity[entity >= 0]]
    is_own = names.is_own[form] & (agreement == EXACT)
    leads, locative = lead_sentences(text.data, text.kind, start), locative & place
    return Matches(form, start, end, verdict, doubtful, ends_full_name, leads, locative, is_own, tag, entity, linked)


@njit(cache=True, nogil=True)
def _is_whole(data: Array, kind: Array, starts: Array, ends: Array) -> Array:
    """False for "300" in "1,300" and "300.5", "C" in "C++", "Brien" in "O'Brien" and "Don" in "Don't"."""
    whole = np.empty(len(starts), np.bool_)
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        whole[row] = not (
            (kind[start] == DIGIT and holds(data, start - 1, ",.") and kind[start - 2] == DIGIT)
            or (kind[end - 1] == DIGIT and holds(data, end, ",.") and kind[end + 1] == DIGIT)
            or (holds(data, end, "+#") and kind[end - 1] == UPPER and kind[end + 1] < LOWER)
            or reads(data, start - 2, "O'")
            or reads(data, end, "'t ")
        )
    return whole


def _describes_next(text: Text, found: Array, is_place: Array) -> Array:
    """True for "Greek island" in "the Greek island of Crete", where "Greek" is a place's name by itself."""
    form, start, end, _ = found
    inner_end = _before_apposition(text.data, text.kind, start, end)
    rows = np.flatnonzero((inner_end > 0) & is_place[form])
    describes = np.zeros(len(form), bool)
    if len(rows):
        describes[rows] = np.isin(inner_end[rows], end[is_place[form]])
    return describes


@njit(cache=True, nogil=True)
def _before_apposition(data: Array, kind: Array, starts: Array, ends: Array) -> Array:
    """Where each span's last word but one ends, if the last is in lower case and "of" and a name follow. Else 0."""
    found = np.zeros(len(starts), np.int64)
    for row, end in enumerate(ends):
        if reads(data, end, " of ") and kind[end + 4] == UPPER:
            first = word_before(data, kind, end + 1)[0]
            found[row] = (first - 1) * (first > starts[row] and kind[first] == LOWER)
    return found


def _longest(start: Array, end: Array, size: int) -> Array:
    """The rows that no longer match overlaps, in the text's order. Of equally long ones the first row stands."""
    by_length = np.argsort((start - end).clip(-(2**15)).astype(np.int16), kind="stable")  # a radix sort
    rows = np.flatnonzero(_claim(by_length, start, end, np.empty(size, bool)))
    return rows[np.argsort(start[rows], kind="stable")]


@njit(cache=True, nogil=True)
def _claim(order: Array, start: Array, end: Array, taken: Array) -> Array:
    kept = np.zeros(len(start), np.bool_)
    for row in range(len(start)):  # only these are read, so the rest of the text need not be cleared
        taken[start[row]] = taken[end[row] - 1] = False
    for row in order:
        if not (taken[start[row]] or taken[end[row] - 1]):
            taken[start[row] : end[row]] = True
            kept[row] = True
    return kept
