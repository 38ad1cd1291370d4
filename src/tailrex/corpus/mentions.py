"""Which occurrences of a name in a text are mentions, judged by the words on either side."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from tailrex.corpus import words as role
from tailrex.corpus.names import Names
from tailrex.corpus.text import DIGIT, LOWER, QUOTE, SPACE, UPPER, Text
from tailrex.corpus.words import Words
from tailrex.data.ragged import Array

KEPT, IN_LONGER_NAME, ORDINARY_WORD, SOMEONE_ELSE, AMBIGUOUS, CROWDED = range(6)
REASONS = {
    IN_LONGER_NAME: "part of a longer name",
    ORDINARY_WORD: "an ordinary word",
    SOMEONE_ELSE: "the surname of someone else",
    AMBIGUOUS: "a shared name that its document does not settle",
    CROWDED: "in a sentence with too many mentions",
}


class Tagged(NamedTuple):
    """Spans that a tagger marked, which no rule about their neighbours overrides. Positions are byte offsets."""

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
    """Whole-word occurrences of forms, in order and without overlap. Positions are byte offsets."""

    form: Array
    start: Array
    end: Array
    verdict: Array
    """`KEPT` or a key of `REASONS`. Later stages fill in theirs."""
    doubtful: Array
    """An ordinary word that opens a sentence: a mention only if the document has a surer one."""
    ends_full_name: Array
    """It ends the name of someone who is not an entity."""
    locative: Array
    """A place's name after "in", "at" or "near"."""
    tagged: Array
    entity: Array
    """As in `Tagged`, like `linked`. -1 for a match that no tagger marked."""
    linked: Array


def find_matches(text: Text, names: Names, words: Words, tags: Tagged = UNTAGGED) -> Matches:
    form, start, end = names.find(text.data)
    whole = _is_whole_word(text, start, end)
    found = form[whole], start[whole], end[whole], np.full(whole.sum(), -1), np.zeros(whole.sum(), bool)
    both = Tagged(*map(np.concatenate, zip(tags, found, strict=True)))
    kept = _longest(both.start, both.end, len(text.data))
    kept = kept[np.argsort(both.start[kept], kind="stable")]
    form, start, end, entity, linked = (column[kept] for column in both)
    tagged = kept < len(tags.form)

    opens = _opens_sentence(text, start)
    quoted = (text.kind[start - 1] == QUOTE) & (text.kind[end] == QUOTE)
    roles, one_word = words.roles_at(text.data, start, end), names.one_word[form]
    proper = (text.kind[start] == UPPER) & words.capitals_mark_names

    before_start, before_end = _word_before(text, start)
    before = words.roles_at(text.data, before_start, before_end)
    capital = np.flatnonzero(text.kind[before_start] == UPPER)
    before[capital] |= role.GIVEN_NAME * names.is_given_name(text.data, before_start[capital], before_end[capital])
    after_start, after_end = _word_after(text, end)
    after = words.roles_at(text.data, after_start, after_end)

    # On the right, any capital continues the name, unless a title or another full name begins there.
    next_is_full_name = np.append((start[1:] == after_start[:-1]) & ~one_word[1:], False)[: len(form)]
    continues = (text.kind[after_start] == UPPER) & (after_end > after_start) & (text.kind[end - 1] >= LOWER)
    continues &= (after & (role.TITLE | role.CALENDAR) == 0) & ~next_is_full_name
    continues &= (after & role.LEGAL_FORM == 0) | names.place[form]
    common_noun = roles & (role.ORDINARY | role.TITLE | role.INSTITUTION) > 0
    continues |= common_noun & _reads(text, end, b" of ")

    # On the left, a name of several words stands by itself, and one word is usually the end of another name.
    harmless = before & (role.FUNCTION | role.CALENDAR | role.QUALIFIER) > 0
    harmless |= (before & (role.TITLE | role.ADJECTIVE) > 0) & ~names.place[form]
    harmless |= _opens_sentence(text, before_start) & _is_common(text, before, before_end)
    extends = (text.kind[before_start] == UPPER) & (before_end > before_start) & one_word & ~harmless
    extends |= (before & role.PREFIX > 0) | _follows_institution(text, words, start)

    # "Thomas Tyler" makes a later "Tyler" a stranger. So would "Ada King Byron", were it not for a known Ada Byron.
    ends_full_name = proper & extends & ~continues & (roles & role.ADJECTIVE == 0)
    ends_full_name &= (before == role.GIVEN_NAME) | ((before == 0) & ~names.is_name(form))
    rows = np.flatnonzero(ends_full_name)
    ends_full_name[rows] = ~names.is_given_name(text.data, *_word_before(text, before_start[rows]), form[rows])

    ordinary = names.needs_quotes[form] | (opens & (roles & role.FUNCTION > 0))
    ordinary = (ordinary & ~quoted) | (names.opener[form] & (quoted | ~opens))
    verdict = np.select([tagged, proper & (continues | extends), ordinary], [KEPT, IN_LONGER_NAME, ORDINARY_WORD], KEPT)
    locative = _reads(text, start - 4, b" in ") | _reads(text, start - 4, b" at ") | _reads(text, start - 6, b" near ")
    return Matches(
        form,
        start,
        end,
        verdict,
        doubtful=opens & ~quoted & (roles & role.ORDINARY > 0) & ~names.opener[form] & ~tagged,
        ends_full_name=ends_full_name,
        locative=locative & np.where(entity < 0, names.place[form], np.append(names.entity_is_place, False)[entity]),
        tagged=tagged,
        entity=entity,
        linked=linked,
    )


def _is_whole_word(text: Text, start: Array, end: Array) -> Array:
    kind = text.kind
    whole = ((kind[start - 1] < LOWER) | (kind[start] < LOWER)) & ((kind[end - 1] < LOWER) | (kind[end] < LOWER))
    # "300" in "1,300" and "300.5", "C" in "C++", "Brien" in "O'Brien", "Don" in "Don't".
    whole &= ~((kind[start] == DIGIT) & text.holds(start - 1, b",.") & (kind[start - 2] == DIGIT))
    whole &= ~((kind[end - 1] == DIGIT) & text.holds(end, b",.") & (kind[end + 1] == DIGIT))
    whole &= ~((kind[end - 1] == UPPER) & text.holds(end, b"+#") & (kind[end + 1] < LOWER))
    return whole & ~_reads(text, start - 2, b"O'") & ~_reads(text, end, b"'t ")


def _reads(text: Text, at: Array, expected: bytes) -> Array:
    found = text.data[at] == expected[0]
    for offset, byte in enumerate(expected[1:], 1):
        found[found] = text.data[at[found] + offset] == byte
    return found


def _opens_sentence(text: Text, start: Array) -> Array:
    """Whether any word here would have a capital: after a full stop, a colon, a bullet or an opening quote."""
    last = _skip(text.kind, text.data, start - 1, -1, SPACE, SPACE)
    after_stop = text.holds(last - (text.kind[last] == QUOTE), b"\n.!?:") | text.holds(last, b"(-*#>|")
    after_stop &= ~(_reads(text, last - 2, b".") & _reads(text, last, b"."))  # "U.S. President"
    return after_stop | (text.kind[start - 1] == QUOTE) | (text.data[last] >= 0x80) & (text.kind[last] < LOWER)


def _word_before(text: Text, start: Array) -> tuple[Array, Array]:
    """The span of the word joined to `start` by a space or a hyphen, or an empty span. Initials count as words."""
    initial = _reads(text, start - 2, b". ") & (text.kind[start - 3] == UPPER) & (text.kind[start - 4] == SPACE)
    end = start - 1 - (initial | _reads(text, start - 4, b"St. "))
    first = _skip(text.kind, text.data, end - 1, -1, LOWER, 255) + 1
    return np.where(text.holds(start - 1, b" -"), first, end), end


def _word_after(text: Text, end: Array) -> tuple[Array, Array]:
    start = end + 1
    return start, np.where(text.holds(end, b" -"), _skip(text.kind, text.data, start, 1, LOWER, 255), start)


def _is_common(text: Text, roles: Array, end: Array) -> Array:
    """Whether a word is no name. The endings serve where the corpus is too small to tell."""
    inflected = _reads(text, end - 3, b"ing") | _reads(text, end - 2, b"ly") | _reads(text, end - 2, b"ed")
    return (inflected | (roles & role.ORDINARY > 0)) & (roles & (role.GIVEN_NAME | role.TITLE) == 0)


def _follows_institution(text: Text, words: Words, start: Array) -> Array:
    """As "York" does in "University of York"."""
    found = _reads(text, start - 4, b" of ")
    found[found] = words.roles_at(text.data, *_word_before(text, start[found] - 3)) & role.INSTITUTION > 0
    return found


@njit(cache=True, nogil=True)
def _skip(kind: Array, data: Array, positions: Array, step: int, lowest: int, highest: int) -> Array:
    """Move each position over characters in a range of kinds, within its line."""
    stops = positions.copy()
    for row, at in enumerate(positions):
        while lowest <= kind[at] <= highest and data[at] != 10:
            at += step
        stops[row] = at
    return stops


@njit(cache=True, nogil=True)
def _longest(start: Array, end: Array, size: int) -> Array:
    """The rows that no longer match overlaps. Of equally long ones the first stands."""
    taken = np.zeros(size, np.bool_)
    kept = np.zeros(len(start), np.bool_)
    for row in np.argsort(start - end, kind="mergesort"):
        if not (taken[start[row]] or taken[end[row] - 1]):
            taken[start[row] : end[row]] = True
            kept[row] = True
    return np.flatnonzero(kept)
