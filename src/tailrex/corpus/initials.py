"""People whose names a text writes with an initial or a middle name: "Ada K. Byron" and "A. Byron" for Ada Byron."""

import numpy as np
from numba import njit

from tailrex.corpus import words as role
from tailrex.corpus.casing import RECASED
from tailrex.corpus.characters import LOWER, UPPER
from tailrex.corpus.neighbours import Roles, word_before
from tailrex.corpus.words import roles_at
from tailrex.data.ragged import Array
from tailrex.kernels.octets import SEED, hash_span, holds, slot_of

_MAX_INITIALS = 3


@njit(cache=True, nogil=True)
def with_initials(
    data: Array, kind: Array, folded: Array, found: Array, full: tuple[Array, Array], roles: Roles
) -> Array:
    """The full names that end with one of the occurrences `found`, in the same shape.

    `full` gives a full name's form for the hash of a first name or initial, plus the surname's form.
    """
    names, count = np.empty_like(found), 0
    for row in range(found.shape[1]):
        surname, start, initials = np.uint64(found[0, row]), found[1, row], 0
        while initials < _MAX_INITIALS:
            letter = start - holds(data, start - 1, " ") - 2
            if not (holds(data, letter + 1, ".") and kind[letter] == UPPER and kind[letter - 1] < LOWER):
                break
            start, initials = letter, initials + 1
        if not initials:
            if not holds(data, start - 1, " "):
                continue
            start, last = word_before(data, kind, start)
            if kind[start] != UPPER or (last > start + 1 and roles_at(folded, start, last, roles)):
                continue
        first, last = word_before(data, kind, start)
        is_name = last > first and kind[first] == UPPER
        if not is_name or roles_at(folded, first, last, roles) & (role.FUNCTION | role.TITLE | role.ADJECTIVE):
            first, last = start, start + 1
            if initials != 1:
                continue
        form = full[1][slot_of(full[0], hash_span(data, first, last, SEED) + surname)]
        names[0, count], names[1, count], names[2, count], names[3, count] = form, first, found[2, row], RECASED
        count += form >= 0
    return names[:, :count]
