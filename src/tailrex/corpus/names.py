"""Every string that may stand for an entity, what is known about each, and the matcher that finds them."""

from copy import copy
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus import words as role
from tailrex.corpus.casing import folded_roles
from tailrex.corpus.forms import (
    NUMBER_TYPE,
    ORGANIZATION_TYPE,
    PERSON_TYPE,
    has_type,
    is_common_noun,
    is_place,
    people_among,
    spellings,
)
from tailrex.corpus.initials import with_initials
from tailrex.corpus.lexicon import Lexicon
from tailrex.corpus.text import Text
from tailrex.corpus.variants import other_numbers, variants
from tailrex.corpus.view import View
from tailrex.corpus.words import Words, hash_words, is_among, listed
from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import codes, joined, positions
from tailrex.kernels.tokens import hash_table

NOBODY, SHARED = -1, -2
SYMBOL = 3
"""Characters of the longest."""


class Names:
    """A form is one spelling of a name, an alias, a variant or a surname. The arrays have one item per form.

    It is built from the entities alone, and serves any text. `within` and `with_tags` adapt a copy to one corpus.
    """

    def __init__(self, entities: pa.Table) -> None:
        owner, spelled = spellings(entities)
        own = spelled.unique()
        people = people_among(entities, own, typed=bool(has_type(entities, PERSON_TYPE).any()))
        is_noun, is_person = is_common_noun(entities), np.zeros(len(entities), bool)
        is_person[people["entity"].to_numpy()] = True
        source, varied = variants(spelled, is_noun[owner], is_person[owner])
        is_new = ~_holds(pc.is_in(varied, own.filter(pc.is_in(own, varied))))
        form, named = codes(pa.chunked_array([spelled, varied.filter(is_new)]))
        owner = np.append(owner, owner[source[is_new]])
        self.forms = joined(named, people["surname"]).unique()
        self.is_own = np.arange(len(self.forms)) < len(own)
        """A name or alias as the table has it, and not a variant or a surname."""
        form, self.bearers = np.divmod(np.sort(pc.unique(form << 32 | owner).to_numpy()), 1 << 32)
        """The entities of form f are `bearers[bearer_offsets[f] : bearer_offsets[f + 1]]`. A surname may have none."""
        length = pc.utf8_length(self.forms).to_numpy()
        is_main = _holds(pc.equal(self.forms.take(form), entities["name"].take(self.bearers)).fill_null(False))
        self.is_main_name = is_main & (length[form] > SYMBOL)
        """For each bearer, whether the form is its name, and neither an alias nor a symbol."""
        sizes = np.bincount(form, minlength=len(self.forms))
        self.bearer_offsets = ragged.offsets_of(sizes)
        sole = np.append(self.bearers, NOBODY)[self.bearer_offsets[:-1]]
        self.entity = np.select([sizes == 1, sizes > 1], [sole, SHARED], NOBODY)
        self.shared = int(((sizes > 1) & self.is_own).sum())

        def any_bearer(entity_has: Array) -> Array:
            return np.bincount(form, entity_has[self.bearers], len(sizes)) > 0

        self.entity_is_place = is_place(entities)
        self.place = any_bearer(self.entity_is_place)
        is_literal = _holds(pc.equal(self.forms.take(form), entities["id"].take(self.bearers)))
        is_value = (np.bincount(form, is_literal, len(sizes)) > 0) | any_bearer(has_type(entities, NUMBER_TYPE))
        self.one_word, self.needs_quotes = _shapes(self.forms, is_value)
        self.is_noun = any_bearer(is_noun)
        is_sure = np.bincount(form, is_main & (length[form] > 1), len(sizes)) > 0
        is_symbol = self.is_noun & (length <= SYMBOL) & ~_holds(pc.utf8_is_lower(self.forms)) & ~is_sure
        is_proper = self.entity_is_place | has_type(entities, f"{PERSON_TYPE}|{ORGANIZATION_TYPE}")
        is_everyday = _holds(pc.is_in(self.forms, _everyday_words())) & ~any_bearer(~is_proper | is_noun)
        self.is_vague = (is_symbol & (sizes == 1)) | (is_everyday & (sizes > 0))
        """Such as "SD" for a disease or "the company" for a firm, which mean many other things too."""
        self._lexicons = [(slice(0, len(self.forms)), Lexicon(self.forms, self.is_noun))]
        self._set_people(self._numbered(people))

    def within(self, words: Words) -> "Names":
        """Without the names that were taken for people's, but begin or end with an ordinary word of this corpus."""
        if not is_among(words.ordinary, self._guessed_words).any():
            return self
        _, _, first, last, guessed, *_ = self._people
        refuted = (guessed > 0) & (is_among(first, words.ordinary) | is_among(last, words.ordinary))
        names = copy(self)
        names._set_people(self._people[:, ~refuted])
        return names

    def with_tags(self, new: pa.Table, tagged: pa.Array) -> "Names":
        """With the strings that a tagger marked, and their `new` entities. Of those only surnames are searched for."""
        names, people = copy(self), people_among(new, self.forms, typed=True)
        wanted = joined(people["surname"], tagged).unique()
        added = wanted.filter(pc.invert(pc.is_in(wanted, self.forms.filter(pc.is_in(self.forms, wanted)))))
        names.forms = joined(self.forms, added)
        nothing = np.zeros(len(added), bool)
        one_word, needs_quotes = _shapes(added, nothing)
        names.one_word = np.append(self.one_word, one_word)
        names.needs_quotes = np.append(self.needs_quotes, needs_quotes)
        names.is_own, names.place, names.is_noun, names.is_vague = (
            np.append(each, nothing) for each in (self.is_own, self.place, self.is_noun, self.is_vague)
        )
        names.entity = np.append(self.entity, np.full(len(added), NOBODY))
        names.entity_is_place = np.append(self.entity_is_place, is_place(new))
        surnames = added.filter(pc.is_in(added, people["surname"]))  # they come first
        if len(surnames):
            part = slice(len(self.forms), len(self.forms) + len(surnames))
            names._lexicons = [*self._lexicons, (part, Lexicon(surnames, nothing[: len(surnames)]))]
        names._set_people(np.hstack([self._people, names._numbered(people, first_entity=len(self.entity_is_place))]))
        return names

    def number(self, strings: pa.Array) -> Array:
        """The form that is each string exactly, or -1."""
        rows = np.flatnonzero(_holds(pc.is_in(self.forms, strings)))
        return np.append(rows, -1)[positions(strings, self.forms.take(rows))]

    def look_up(self, strings: pa.Array) -> Array:
        """The form that each string stands for as a whole, or -1."""
        view, forms = View.of(Text.of(strings)), np.full(len(strings), -1)
        form, start, end, _ = self.find(view)[:, ::-1]  # of equal ones the first stands
        offsets = view.plain.offsets
        row = np.searchsorted(offsets, start, side="right") - 1
        whole = (start == offsets[row]) & (end + 1 == offsets[row + 1])
        forms[row[whole]] = form[whole]
        return forms

    def is_name(self, form: Array) -> Array:
        """False for a form that is only a surname or a tagged string."""
        return self.entity[form] != NOBODY

    def find(self, view: View) -> Array:
        """[4, N]: as `Lexicon.find`, in the plain text."""
        text, folded, parts = view.plain, view.folded(), []
        for forms, lexicon in self._lexicons:
            parts.append(lexicon.find(view, folded, self._searched[forms]))
            parts[-1][0] += forms.start
        found = np.hstack(parts)
        return np.hstack([found, with_initials(text.data, text.kind, folded.data, found, self._full, folded_roles())])

    def _numbered(self, people: pa.Table, first_entity: int = 0) -> Array:
        """[8, people]: the entity, its surname's form, the hashes of its first and last word, `guessed`, the hash of
        its initial, its name's form or -1, and that name's words."""
        first, last, name = (people[column].combine_chunks() for column in ("first", "surname", "name"))
        entity, guessed, words = (people[column].to_numpy() for column in ("entity", "guessed", "words"))
        hashes = map(hash_words, (first, last))
        initial = hash_words(pc.utf8_slice_codeunits(first, 0, 1))
        name = self.number(name)
        name[(name >= 0) & ~self.is_own[name]] = -1
        return np.stack([entity + first_entity, self.number(last), *hashes, guessed, initial, name, words])

    def _set_people(self, people: Array) -> None:
        entity, surname, first, _, guessed, initial, name, words = self._people = people
        # A middle initial fits only a name that has none of its own, and a lone one only the sole bearer of a surname.
        fits = np.append(words == 2, np.bincount(surname)[surname] == 1)
        keys, rows = hash_table(np.append(first + surname, initial + surname)[fits].view(np.uint64))
        self._full = keys, np.append(np.tile(name, 2)[fits], -1)[rows]
        self.surname = np.full(len(self.entity_is_place), -1)
        """For each entity, the form that is its surname, or -1."""
        self.surname[entity] = surname
        self._searched = self.entity != NOBODY
        self._searched[surname] = True
        self.given = hash_table(np.append(first, first + surname + 1).view(np.uint64))[0]
        """A table with the hash of each person's first name, and with that plus the surname's form counted from 1."""
        self._guessed_words = np.sort(people[2:4, guessed > 0], axis=None)


def _shapes(forms: pa.Array, is_value: Array) -> tuple[Array, Array]:
    """Whether each form is one word, and whether even a capital in mid-sentence would not show that it is a name."""
    everywhere = [word for word, roles in listed().items() if roles & role.CALENDAR]
    everywhere += [word.lower() for word, roles in listed().items() if roles & role.FUNCTION]
    needs_quotes = _holds(pc.is_in(forms, pa.array(everywhere))) | (_holds(pc.utf8_is_digit(forms)) & ~is_value)
    return ~_holds(pc.match_substring(forms, " ")), needs_quotes


@cache
def _everyday_words() -> pa.Array:
    """The listed words in lower case, with their plurals and with "the"."""
    words = [word.lower() for word, roles in listed().items() if roles & ~(role.ADJECTIVE | role.LEGAL_FORM)]
    words += [other for word in words for other in other_numbers(word)]
    return pa.array(words + [f"the {word}" for word in words])


def _holds(mask: pa.BooleanArray) -> Array:
    return mask.to_numpy(zero_copy_only=False)
