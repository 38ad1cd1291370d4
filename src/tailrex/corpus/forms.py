"""The ways in which text writes an entity's name: its spellings, and a person's surname."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus import words as role
from tailrex.corpus.words import listed
from tailrex.data.ragged import Array
from tailrex.data.tables import codes, joined

PERSON_TYPE = r"\b(per|person|persons|people|human|q5)\b"
PLACE_TYPE = r"\b(loc|location|gpe|place|city|town|country|state|region)\b"
ORGANIZATION_TYPE = r"\b(org|organi[sz]ation|company)\b"
NOUN_TYPE = (
    r"(^|[ :])(chemical|compound|substance|drug|medication|disease|disorder|condition|symptom|phenotype|anatomy|"
    r"procedure|treatment|protein|enzyme|species|ingredient|material|occupation|profession|genre|concept)( |$)"
)
"""Types whose names are common nouns."""
NUMBER_TYPE = r"\b(year|date|time|num|number)\b"
_ONE_SPELLING = r"^[!#-&(-^`-~]+( [!#-&(-^`-~]+)*$"
"""ASCII without quotes, an underscore or odd spaces."""
_GENERATION = re.compile(r",? (Jr\.?|Sr\.?|II|III)$")
_NOT_SURNAME = role.INSTITUTION | role.IMPERSONAL | role.ADJECTIVE
_NOT_PERSONAL = _NOT_SURNAME | role.FUNCTION | role.PREFIX | role.QUALIFIER
_PEOPLE = pa.schema(
    {
        "entity": pa.int64(),
        "first": pa.string(),
        "surname": pa.string(),
        "guessed": pa.bool_(),
        "name": pa.string(),
        "words": pa.int64(),
    }
)


def spellings(entities: pa.Table) -> tuple[Array, pa.Array]:
    """Every spelling of every name and alias, after the row of its entity."""
    aliases = entities["aliases"].combine_chunks()
    names = joined(entities["name"], aliases.flatten())
    owner = np.append(np.arange(len(entities)), pc.list_parent_indices(aliases).to_numpy())
    plain = pc.match_substring_regex(names, _ONE_SPELLING).fill_null(False).to_numpy(zero_copy_only=False)
    others = [_spellings(name) for name in names.filter(~plain).to_pylist()]
    owner = np.append(owner[plain], np.repeat(owner[~plain], np.array([len(forms) for forms in others], np.int64)))
    return owner, joined(names.filter(plain), pa.array([form for forms in others for form in forms], pa.string()))


def has_type(entities: pa.Table, pattern: str) -> Array:
    kind, types = codes(pc.binary_join(entities["types"], " ").fill_null(""))
    return pc.match_substring_regex(types, pattern, ignore_case=True).to_numpy(zero_copy_only=False)[kind]


def is_common_noun(entities: pa.Table) -> Array:
    """By its type. Without one, "Lithium" is a common noun if most longer names are written like "Kidney failure"."""

    def named(pattern: str) -> Array:
        return pc.match_substring_regex(entities["name"], pattern).fill_null(False).to_numpy(zero_copy_only=False)

    typed, untyped = has_type(entities, NOUN_TYPE), ~has_type(entities, r"\S")
    longer, in_sentence_case = untyped & named(r"^\p{Lu}\S* "), named(r"^\p{Lu}\P{Lu}{4,}$")
    if 2 * (longer & in_sentence_case).sum() <= longer.sum():
        return typed
    is_listed = pc.is_in(entities["name"], pa.array(list(listed()))).to_numpy(zero_copy_only=False)
    return typed | (untyped & in_sentence_case & ~is_listed)


def is_place(entities: pa.Table) -> Array:
    return has_type(entities, PLACE_TYPE) & ~has_type(entities, PERSON_TYPE)


def people_among(entities: pa.Table, taken: pa.Array, *, typed: bool) -> pa.Table:
    """The entities that are people by their type or, `guessed` where types do not say, by their name's shape.

    `typed` means that the types in use have a word for people. No guess has a surname that is `taken`.
    """
    person, roles = has_type(entities, PERSON_TYPE), listed()
    unknown = ~has_type(entities, r"\S") if typed else ~has_type(entities, PLACE_TYPE)
    rows = np.flatnonzero(person | unknown)
    found = []
    for entity, name in zip(rows.tolist(), entities["name"].take(rows).to_pylist(), strict=True):
        parts = _GENERATION.sub("", name or "").replace("_", " ").split()
        if len(parts) < 2 or "," in name or "of" in parts or "the" in parts or parts[0] == "The":
            continue
        first, last = parts[0], parts[-1]
        if not (first[0].isupper() and last[0].isupper() and last[-1].islower()):
            continue
        if roles.get(last, 0) & _NOT_SURNAME or roles.get(last.removesuffix("s"), 0) & role.ADJECTIVE:  # "Americans"
            continue
        if person[entity] or (
            len(parts) <= 3 and all(part[0].isupper() and not roles.get(part, 0) & _NOT_PERSONAL for part in parts)
        ):
            found.append((entity, first, last, not person[entity], " ".join(name.split()), len(parts)))
    people = pa.Table.from_struct_array(pa.array(found, pa.struct(_PEOPLE)))
    clashes = pc.is_in(people["surname"], taken.filter(pc.is_in(taken, people["surname"])))
    return people.filter(pc.invert(pc.and_(people["guessed"], clashes)))


def _spellings(name: str | None) -> list[str]:
    """Those that a view does not make alike."""
    if not name or not (name := " ".join(name.split())):
        return []
    forms = [name, name.replace("_", " ").strip() or name]
    if '"' in name or "“" in name:
        forms += [re.sub(r'["“](.*?)["”]', quoted, form) for form in forms for quoted in (r'"\1"', r"“\1”")]
    if "'" in name or not name.isascii():
        forms += [form.replace(old, new) for form in forms for old, new in ("'’", "’'")]
        forms += [unicodedata.normalize(normal, form) for form in forms for normal in ("NFC", "NFD")]
    return list(dict.fromkeys(forms))
