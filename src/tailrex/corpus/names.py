"""Every string that may stand for an entity, what is known about each, and the matcher that finds them."""

from copy import copy

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus import words as role
from tailrex.corpus.forms import NUMBER_TYPE, PERSON_TYPE, has_type, is_place, people_among, spellings
from tailrex.corpus.matcher import Matcher
from tailrex.corpus.text import Text
from tailrex.corpus.words import Words, hash_words, is_among, listed
from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import codes, joined, positions
from tailrex.kernels.tokens import hash_table

NOBODY, SHARED = -1, -2


class Names:
    """A form is one spelling of a name, an alias or a surname. The arrays have one item per form.

    It is built from the entities alone, and serves any text. `within` and `with_tags` adapt a copy to one corpus.
    """

    def __init__(self, entities: pa.Table) -> None:
        owner, spelled = spellings(entities)
        form, own = codes(pa.chunked_array([spelled]))
        lower = np.flatnonzero(_holds(pc.utf8_is_lower(pc.utf8_slice_codeunits(spelled, 0, 1))))
        openers = pa.array([name[0].upper() + name[1:] for name in spelled.take(lower).to_pylist()], pa.string())
        people = people_among(entities, joined(own, openers), typed=bool(has_type(entities, PERSON_TYPE).any()))
        plain = joined(own, people["surname"]).unique()
        self.forms = joined(plain, openers).unique()
        self.opener = np.arange(len(self.forms)) >= len(plain)
        """A lower-case name with a capital, which stands for it only at the start of a sentence."""
        opening = positions(openers, self.forms)
        form = np.concatenate([form, opening[self.opener[opening]]])
        owner = np.concatenate([owner, owner[lower][self.opener[opening]]])
        form, self.bearers = np.divmod(np.sort(pc.unique(form << 32 | owner).to_numpy()), 1 << 32)
        """The entities of form f are `bearers[bearer_offsets[f] : bearer_offsets[f + 1]]`. A surname may have none."""
        sizes = np.bincount(form, minlength=len(self.forms))
        self.bearer_offsets = ragged.offsets_of(sizes)
        sole = np.append(self.bearers, NOBODY)[self.bearer_offsets[:-1]]
        self.entity = np.select([sizes == 1, sizes > 1], [sole, SHARED], NOBODY)
        self.shared = int(((sizes > 1) & ~self.opener).sum())

        def any_bearer(entity_has: Array) -> Array:
            return np.bincount(form, entity_has[self.bearers], len(sizes)) > 0

        self.entity_is_place = is_place(entities)
        self.place = any_bearer(self.entity_is_place)
        is_literal = pc.equal(entities["id"], entities["name"]).fill_null(False).to_numpy()
        self.one_word, self.needs_quotes = _shapes(self.forms, any_bearer(is_literal | has_type(entities, NUMBER_TYPE)))
        self._matchers = [(0, Matcher(self.forms))]
        self._set_people(self._numbered(people))

    def within(self, words: Words) -> "Names":
        """Without the names that were taken for people's, but begin or end with an ordinary word of this corpus."""
        if not is_among(words.ordinary, self._guessed_words).any():
            return self
        _, _, first, last, guessed = self._people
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
        names.opener, names.place = np.append(self.opener, nothing), np.append(self.place, nothing)
        names.entity = np.append(self.entity, np.full(len(added), NOBODY))
        names.entity_is_place = np.append(self.entity_is_place, is_place(new))
        surnames = added.filter(pc.is_in(added, people["surname"]))  # they come first
        names._matchers = [*self._matchers, (len(self.forms), Matcher(surnames))]
        numbered = names._numbered(people, first_entity=len(self.entity_is_place))
        capitalised = numbered[1, names.opener[numbered[1]]]  # now a surname, and no longer a lower-case name
        names.opener[capitalised], names.entity[capitalised] = False, NOBODY
        names._set_people(np.hstack([self._people, numbered]))
        return names

    def number(self, strings: pa.Array) -> Array:
        """The form of each string. All must be forms."""
        rows = np.flatnonzero(_holds(pc.is_in(self.forms, strings)))
        return rows[positions(strings, self.forms.take(rows))]

    def look_up(self, strings: pa.Array) -> Array:
        """The form that each string is as a whole, or -1."""
        text, forms = Text.of(strings), np.full(len(strings), -1)
        form, start, end = self.find(text)
        row = np.searchsorted(text.offsets, start, side="right") - 1
        whole = (start == text.offsets[row]) & (end + 1 == text.offsets[row + 1])
        forms[row[whole]] = form[whole]
        return forms

    def is_name(self, form: Array) -> Array:
        """False for a form that is only a surname or a tagged string."""
        return self.entity[form] != NOBODY

    def find(self, text: Text) -> Array:
        """[3, N]: the form, start and end of every occurrence that breaks no word, overlapping ones included."""
        found = np.hstack([matcher.find(text) + np.array([[first], [0], [0]]) for first, matcher in self._matchers])
        return found.compress(self._searched[found[0]], axis=1)

    def _numbered(self, people: pa.Table, first_entity: int = 0) -> Array:
        """[5, people]: the entity, its surname's form, the hashes of its first and last word, and `guessed`."""
        first, last = (people[column].combine_chunks() for column in ("first", "surname"))
        entity, guessed = people["entity"].to_numpy() + first_entity, people["guessed"].to_numpy()
        return np.stack([entity, self.number(last), hash_words(first), hash_words(last), guessed])

    def _set_people(self, people: Array) -> None:
        entity, surname, first, _, guessed = self._people = people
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


def _holds(mask: pa.BooleanArray) -> Array:
    return mask.to_numpy(zero_copy_only=False)
