"""Which form an occurrence is, where the two may differ in case. "May" and "US" are not "may" and "us"."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from tailrex.corpus import words as role
from tailrex.corpus.characters import DIGIT, LOWER, QUOTE, SPACE, UPPER
from tailrex.corpus.neighbours import Roles, opens_sentence, word_before
from tailrex.corpus.words import hash_words, listed, roles_at
from tailrex.data.ragged import Array
from tailrex.kernels.octets import SEED, WIDTH, hash_span, holds, low_bits, reads, within
from tailrex.kernels.simd import inlined
from tailrex.kernels.tokens import hash_table

UNLIKE, RECASED, SAME_CASE, EXACT = range(4)
"""How an occurrence agrees with a form, worst first. `SAME_CASE` differs by a hyphen."""

_EVERYDAY = role.FUNCTION | role.CALENDAR | role.TITLE | role.INSTITUTION | role.PREFIX | role.COMMON | role.IMPERSONAL
_SHOUT = 3
"""Words in capitals in a row that are no acronyms."""


class Spelled(NamedTuple):
    """The plain bytes of some forms, as in `Text`."""

    data: Array
    kind: Array
    starts: Array
    hashes: Array
    is_noun: Array
    """Its entity's type says that it is a common noun, in whatever case the table has it."""
    all_lower_case: bool
    """No form has a capital, so that the table does not tell names from words."""


@cache
def folded_roles() -> Roles:
    """The roles of the listed words, by their lower case."""
    roles: dict[str, int] = {}
    for word, own in listed().items():
        roles[word.lower()] = roles.get(word.lower(), 0) | own
    keys, rows = hash_table(hash_words(pa.array(list(roles))).view(np.uint64))
    return keys, np.array([*roles.values(), 0], np.int16)[rows]


@njit(cache=True, nogil=True)
def choose_forms(
    data: Array,
    kind: Array,
    folded: Array,
    offsets: Array,
    found: Array,
    groups: tuple[Array, Array],
    searched: Array,
    forms: Spelled,
    roles: Roles,
) -> Array:
    """[4, N]: the form, start, end and agreement of the occurrences `found` that are one of their group's forms.

    `groups` are the offsets of each key, and the forms that have it.
    """
    chosen, count = np.empty((4, found.shape[1]), np.int64), 0
    document, lower_case = 0, False
    for row in range(found.shape[1]):
        key, start, end = found[0, row], found[1, row], found[2, row]
        if start >= offsets[document]:
            while start >= offsets[document]:
                document += 1
            lower_case = _has_no_capital(data, kind, offsets[document - 1], offsets[document])
        best, best_form, written = UNLIKE, 0, hash_span(data, start, end, SEED)
        for member in range(groups[0][key], groups[0][key + 1]):
            form = groups[1][member]
            if not searched[form]:
                continue
            if forms.hashes[form] == written:
                best, best_form = EXACT, form
                break
            lacks_capital = kind[start] == LOWER and forms.kind[forms.starts[form]] == UPPER
            if lacks_capital and not (lower_case or forms.is_noun[form] or _has_space(folded, start, end)):
                continue  # by far the commonest case, which is worth sparing a call
            agreement = _agreement(data, kind, folded, start, end, forms, form, lower_case, roles)
            if agreement > best:
                best, best_form = agreement, form
        if best == EXACT and kind[end - 1] == UPPER and roles_at(folded, start, end, roles) & role.FUNCTION:
            best = UNLIKE if _is_shouted(data, kind, start, end) and not reads(data, start - 4, "THE ") else best
        chosen[0, count], chosen[1, count], chosen[2, count], chosen[3, count] = best_form, start, end, best
        count += best != UNLIKE
    return chosen[:, :count]


@njit(cache=True, nogil=True)
def _agreement(
    data: Array,
    kind: Array,
    folded: Array,
    start: int,
    end: int,
    forms: Spelled,
    form: int,
    lower_case: bool,
    roles: Roles,
) -> int:
    own = forms.kind[forms.starts[form] :]
    raised = lowered = lost_initials = lost_symbols = capitals = 0
    has_lower = own_has_lower = False
    for at in range(end - start):
        has_lower, own_has_lower = has_lower or kind[start + at] == LOWER, own_has_lower or own[at] == LOWER
        capitals += own[at] == UPPER
        raised += kind[start + at] == UPPER and own[at] == LOWER
        if kind[start + at] == LOWER and own[at] == UPPER:
            lowered += 1
            begins = at == 0 or own[at - 1] < LOWER
            lost_initials += begins and (at == 0 or _word_size(own, at) > 3)  # "Van" and "Of" may lose theirs
            lost_symbols += not begins or _word_size(own, at) < 3  # as in "pH", "Na" and "vitamin A"
    if not raised and not lowered:
        return SAME_CASE

    size, several, is_noun = end - start, _has_space(folded, start, end), forms.is_noun[form]
    everyday = _is_everyday(kind, folded, start, end, roles)
    if lower_case or (not has_lower and _is_shouted(data, kind, start, end)):
        first, last = word_before(data, kind, start)
        continued = capitals > 0 and roles_at(folded, first, last, roles) & role.PREFIX > 0
        fits = (not capitals or is_noun or not everyday) and not continued and (size > 2 or several)
    elif not has_lower:
        fits = several or (not everyday and size >= (4 if capitals else 7))
    elif not own_has_lower:  # the table is in capitals, or has an acronym
        fits = (kind[start] == UPPER and size >= 4 and not everyday) or (is_noun and size >= 7)
    elif lowered:
        in_sentence_case = several and capitals == 1 and own[0] == UPPER and not everyday
        fits = (is_noun and not lost_symbols) or in_sentence_case or (not lost_initials and size >= 5)
    elif own[0] == LOWER and kind[start] == UPPER and not several:
        quoted = kind[start - 1] == QUOTE and kind[end] == QUOTE
        anywhere = (is_noun and size >= 5) or (forms.all_lower_case and not everyday and size >= 4)
        fits = raised == 1 and (anywhere or (opens_sentence(data, kind, start) and not quoted))
    else:
        fits = size >= 5
    return RECASED if fits else UNLIKE


@njit(cache=True, nogil=True)
def shouted(data: Array, kind: Array, starts: Array, ends: Array) -> Array:
    """Whether each span lies in a run of words in capitals, where a capital marks no name."""
    found = np.zeros(len(starts), np.bool_)
    for row in range(len(starts)):
        if kind[starts[row]] == UPPER and kind[ends[row] - 1] != LOWER:
            found[row] = _is_shouted(data, kind, starts[row], ends[row])
    return found


@njit(cache=True, nogil=True)
def _is_shouted(data: Array, kind: Array, start: int, end: int) -> bool:
    first = last = start
    while first > start - WIDTH and kind[first - 1] != LOWER and not holds(data, first - 1, "\n"):
        first -= 1
    while last < end + WIDTH and kind[last] != LOWER and not holds(data, last, "\n"):
        last += 1
    gaps = 0
    for at in range(first + 1, last - 2):
        gaps += kind[at] == SPACE and kind[at - 1] == kind[at + 1] == UPPER and kind[at + 2] != LOWER
    return last >= end and gaps >= _SHOUT - 1


@inlined
def _is_everyday(kind: Array, folded: Array, start: int, end: int, roles: Roles) -> bool:
    """Whether a span is one everyday word, or has nothing but function words and one such."""
    others, first = 0, start
    for at in range(start, end + 1):
        if at == end or kind[at] < LOWER:
            own = roles_at(folded, first, at, roles) if at > first else role.FUNCTION
            others += 0 if own & role.FUNCTION else 1 if own & _EVERYDAY else 2
            first = at + 1
    return others < 2


@inlined
def _word_size(kind: Array, start: int) -> int:
    end = start
    while kind[end] >= LOWER:
        end += 1
    return end - start


@inlined
def _has_space(folded: Array, start: int, end: int) -> bool:
    return within(folded, start, ord(" "), ord(" ")) & low_bits(end - start) != 0


@inlined
def _has_no_capital(data: Array, kind: Array, start: int, end: int) -> bool:
    """But for the pronoun "I"."""
    for block in range(start, end, WIDTH):
        pronouns = within(data, block, ord("I"), ord("I")) & ~within(kind, block + 1, LOWER, DIGIT)
        pronouns &= within(data, block - 1, ord(" "), ord(" "))
        if within(kind, block, UPPER, UPPER) & ~pronouns & low_bits(end - block):
            return False
    return True
