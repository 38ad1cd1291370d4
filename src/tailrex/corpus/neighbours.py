"""Whether an occurrence of a name is a mention, judged by the words on either side."""

from typing import NamedTuple

import numpy as np
from numba import njit

from tailrex.corpus import words as role
from tailrex.corpus.characters import LOWER, QUOTE, SPACE, UPPER
from tailrex.corpus.verdicts import IN_LONGER_NAME, KEPT, ORDINARY_WORD
from tailrex.corpus.words import roles_at
from tailrex.data.ragged import Array
from tailrex.kernels.octets import SEED, hash_span, holds, reads, slot_of
from tailrex.kernels.simd import inlined
from tailrex.kernels.tokens import EMPTY

Roles = tuple[Array, Array]


class Shapes(NamedTuple):
    """What is known of each match and its form."""

    one_word: Array
    place: Array
    is_name: Array
    needs_quotes: Array
    is_plain: Array
    """Its capital marks no name: it is a common noun, or all the words around it have one."""
    is_recased: Array


@njit(cache=True, nogil=True)
def judge(
    data: Array,
    kind: Array,
    form: Array,
    starts: Array,
    ends: Array,
    shapes: Shapes,
    roles: Roles,
    given: Array,
    capitals_mark_names: bool,
) -> tuple[Array, Array, Array, Array]:
    """`verdict`, `doubtful` and `ends_full_name` as in `Matches`, and whether each follows "in", "at" or "near"."""
    size = len(form)
    verdict, doubtful = np.empty(size, np.int8), np.empty(size, np.bool_)
    ends_full_name, locative = np.empty(size, np.bool_), np.empty(size, np.bool_)
    for row in range(size):
        start, end, place, is_plain = starts[row], ends[row], shapes.place[row], shapes.is_plain[row]
        own = roles_at(data, start, end, roles)
        continues = extends = stranger = False
        if capitals_mark_names and kind[start] == UPPER and not is_plain:
            full_name_follows = row + 1 < size and starts[row + 1] == end + 1 and not shapes.one_word[row + 1]
            continues = _continues(data, kind, end, own, place, full_name_follows, roles)
            first, last = word_before(data, kind, start)
            before = roles_at(data, first, last, roles)
            if kind[first] == UPPER and last > first:
                before |= role.GIVEN_NAME * _is_given_name(data, first, last, given, -1)
                # A name of several words stands by itself, and one word is usually the end of another name.
                extends = shapes.one_word[row] and not _is_harmless(data, kind, first, last, before, place)
                extends &= own & before & role.ADJECTIVE == 0  # "Greek-French"
            extends = extends or before & role.PREFIX > 0 or _follows_institution(data, kind, start, roles)

            # "Thomas Tyler" makes a later "Tyler" a stranger. So would "Ada King Byron", but for a known Ada Byron.
            stranger = extends and not continues and own & role.ADJECTIVE == 0
            stranger = stranger and (
                before & ~role.COMMON == role.GIVEN_NAME or (before & ~role.COMMON == 0 and not shapes.is_name[row])
            )
            if stranger:
                first, last = word_before(data, kind, first)
                stranger = not _is_given_name(data, first, last, given, form[row])

        opens, quoted = opens_sentence(data, kind, start), kind[start - 1] == QUOTE and kind[end] == QUOTE
        ordinary = not quoted and (shapes.needs_quotes[row] or (opens and own & role.FUNCTION > 0))
        verdict[row] = IN_LONGER_NAME if continues or extends else ORDINARY_WORD if ordinary else KEPT
        doubtful[row] = opens and not quoted and own & role.ORDINARY > 0 and not shapes.is_recased[row]
        ends_full_name[row] = stranger
        locative[row] = (
            reads(data, start - 4, " in ") | reads(data, start - 4, " at ") | reads(data, start - 6, " near ")
        )
    return verdict, doubtful, ends_full_name, locative


@njit(cache=True, nogil=True)
def lead_sentences(data: Array, kind: Array, starts: Array) -> Array:
    """Whether each place opens a sentence, but for a title or a given name."""
    leads = np.empty(len(starts), np.bool_)
    for row, start in enumerate(starts):
        first, last = word_before(data, kind, start)
        leads[row] = opens_sentence(data, kind, first if last > first and kind[first] == UPPER else start)
    return leads


@inlined
def _continues(
    data: Array, kind: Array, end: int, own: int, place: bool, full_name_follows: bool, roles: Roles
) -> bool:
    """On the right, any capital continues the name, unless a title or another full name begins there."""
    if reads(data, end, " of "):
        return own & (role.ORDINARY | role.TITLE | role.INSTITUTION) > 0
    if kind[end + 1] != UPPER or not holds(data, end, " -") or kind[end - 1] < LOWER or full_name_follows:
        return False
    last = end + 1
    while kind[last] >= LOWER:
        last += 1
    after = roles_at(data, end + 1, last, roles)
    if own & after & role.ADJECTIVE:  # "German-Jewish"
        return False
    if holds(data, last, ".") and kind[last + 1] >= LOWER and holds(data, last + 2, "."):  # "S.A.", or "D.C."
        return place
    if after & role.FUNCTION and last > end + 2 and holds(data, end, " "):  # a headline, or a stop is missing
        return own & role.COMMON > 0
    return after & (role.TITLE | role.CALENDAR) == 0 and (after & role.LEGAL_FORM == 0 or place)


@inlined
def _is_harmless(data: Array, kind: Array, start: int, end: int, own: int, place: bool) -> bool:
    """Whether a capitalised word leaves the name after it what it is."""
    if own & (role.FUNCTION | role.CALENDAR | role.QUALIFIER) or (own & (role.TITLE | role.ADJECTIVE) and not place):
        return True
    # The endings serve where the corpus is too small to tell.
    inflected = reads(data, end - 3, "ing") | reads(data, end - 2, "ly") | reads(data, end - 2, "ed")
    common = (inflected or own & (role.ORDINARY | role.COMMON) > 0) and own & (role.GIVEN_NAME | role.TITLE) == 0
    return common and opens_sentence(data, kind, start)


@inlined
def opens_sentence(data: Array, kind: Array, start: int) -> bool:
    """Whether any word here would have a capital: after a full stop, a colon, a bullet or an opening quote."""
    last = start - 1
    while kind[last] == SPACE and not holds(data, last, "\n"):
        last -= 1
    after_stop = holds(data, last - (kind[last] == QUOTE), "\n.!?:") | holds(data, last, "(-*#>|")
    after_stop &= not (holds(data, last - 2, ".") & holds(data, last, "."))  # "U.S. President"
    return after_stop | (kind[start - 1] == QUOTE) | (data[last] >= 0x80) & (kind[last] < LOWER)


@inlined
def word_before(data: Array, kind: Array, start: int) -> tuple[int, int]:
    """The span of the word joined to `start` by a space or a hyphen, or an empty span. Initials count as words."""
    initial = reads(data, start - 2, ". ") and kind[start - 3] == UPPER and kind[start - 4] == SPACE
    first = end = start - 1 - (initial or reads(data, start - 4, "St. "))
    if holds(data, start - 1, " -"):
        while kind[first - 1] >= LOWER:
            first -= 1
    return first, end


@inlined
def _follows_institution(data: Array, kind: Array, start: int, roles: Roles) -> bool:
    """As "York" does in "University of York"."""
    if not reads(data, start - 4, " of "):
        return False
    first, last = word_before(data, kind, start - 3)
    return roles_at(data, first, last, roles) & role.INSTITUTION > 0


@inlined
def _is_given_name(data: Array, start: int, end: int, given: Array, surname: int) -> bool:
    """Whether a word is the first name of an entity that has the form `surname`, or for -1 of any entity."""
    return given[slot_of(given, hash_span(data, start, end, SEED) + np.uint64(surname + 1))] != EMPTY
