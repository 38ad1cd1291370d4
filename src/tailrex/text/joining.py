"""Which of a document's names stand for one entity."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tailrex.corpus import words as role
from tailrex.corpus.abbreviations import REACH, defined_beside
from tailrex.corpus.tags import kind_of
from tailrex.data.documents import Entity
from tailrex.text.spelling import new_id, plain_words, without_titles, words_with

CAPITALISED = re.compile(r"(?<![\w'’-])[^\W\da-z_][\w&]*(?:-[^\W\da-z_]\w*)?")
_SENTENCE_START = re.compile(r"""[.!?:\n]["”)]?\s*["“]?(?:[A-Z]\w* )?\Z""")
_VAGUE = ("", "other")
_MAX_FORMS = 10
"""Of one name in a document."""
_GENERATIONS = ("jr", "sr", "ii", "iii")

Words = tuple[str, ...]


@dataclass(slots=True)
class Name:
    """One mention."""

    start: int
    end: int
    tag: str = ""
    entity: Entity | None = None
    is_final: bool = False
    """Its entity was given with it."""


@dataclass(eq=False, slots=True)
class _Group:
    """The mentions that have the same words and kind, or the same known entity."""

    name: str
    kind: str
    tag: str
    entity: Entity | None
    same_as: "_Group | None" = None

    def root(self) -> "_Group":
        return self.same_as.root() if self.same_as else self


def join_names(text: str, names: list[Name]) -> list[Name]:
    """Give each name an entity, and add the surnames and abbreviations that nobody marked. Names are in order."""
    written = [" ".join(text[name.start : name.end].split()) for name in names]
    groups = _groups(names, written)
    defined = _join_abbreviations(text, names, written, groups)
    _join_longer_forms(list(dict.fromkeys(groups)))
    people = _People(groups)
    joined = []
    for name, group in _with_unmarked(text, names, groups):
        word = text[name.start : name.end]
        if group is None:
            group = defined.get(word) or people.last_named(word)
        elif not name.is_final:
            group = people.meant_by(word, group, name.tag) or group
        if group:
            group = group.root()
            group.entity = group.entity or Entity(new_id(group.name, group.kind), group.name, _types(group), True)
            joined.append(Name(name.start, name.end, name.tag, name.entity if name.is_final else group.entity))
            people.note(group, word, bool(_SENTENCE_START.search(text, max(name.start - 20, 0), name.start)))
    return joined


def _types(group: _Group) -> tuple[str, ...]:
    return (group.tag,) if group.tag else ()


def _groups(names: list[Name], written: list[str]) -> list[_Group]:
    """The group of each name. A vague tag yields to the commonest plain one that the same words have."""
    tags: dict[Words, Counter[str]] = defaultdict(Counter)
    for name, string in zip(names, written, strict=True):
        if kind_of(name.tag) not in _VAGUE:
            tags[plain_words(string)][name.tag] += 1
    by_key: dict[object, _Group] = {}
    groups = []
    for name, string in zip(names, written, strict=True):
        words, tag = plain_words(string), name.tag
        if kind_of(tag) in _VAGUE and words in tags:
            tag = tags[words].most_common(1)[0][0]
        kind = kind_of(tag)
        if name.entity:
            kind = next((each for each in map(kind_of, name.entity.types) if each == "person"), kind)
            group = by_key.setdefault(name.entity.id, _Group(string, kind, tag, name.entity))
            group.name = max(group.name, string, key=len)
            by_key.setdefault((words, kind), group)
        else:
            group = by_key.setdefault((words, kind), _Group(string, kind, tag, None))
        groups.append(group)
    return groups


def _join(short: _Group, full: _Group) -> None:
    """A known entity takes in a new one, whichever has the fuller name."""
    short, full = short.root(), full.root()
    if short is not full and not short.entity:
        short.same_as = full
    elif short is not full and not full.entity:
        full.same_as = short


def _join_abbreviations(text: str, names: list[Name], written: list[str], groups: list[_Group]) -> dict[str, _Group]:
    """Those that the text defines, which it returns, and acronyms that fit just one name."""
    defined: dict[str, _Group] = {}
    by_initials: dict[str, set[_Group]] = defaultdict(set)
    for name, string, group in zip(names, written, groups, strict=True):
        before, after = text[max(name.start - REACH, 0) : name.start], text[name.end : name.end + REACH]
        if short := defined_beside(before, string, after):
            defined.setdefault(short, group)
        if len(words := plain_words(string)) > 1 and group.kind != "person":
            by_initials["".join(word[0] for word in words)].add(group)
            by_initials["".join(word[0] for word in words if word not in words_with(role.FUNCTION))].add(group)
    for string, group in zip(written, groups, strict=True):
        if string in defined:
            _join(group, defined[string])
        elif string.isupper() and len(words := plain_words(string)) == 1 and len(words[0]) > 1:
            fitting = by_initials.get(words[0], set())
            if len(fitting) == 1 and not group.entity:
                _join(group, *fitting)
    return defined


def _personal(name: str) -> Words:
    words = without_titles(plain_words(name))
    return words[:-1] if len(words) > 2 and words[-1] in _GENERATIONS else words


def _join_longer_forms(groups: list[_Group]) -> None:
    """Where nothing else fits, "A. Byron" is "Ada King Byron" and "Torvald" is "Torvald Instruments"."""
    fuller: dict[tuple[str, Words], set[_Group]] = defaultdict(set)
    for group in groups:
        for words in _shorter_forms(group):
            fuller[group.kind, words].add(group)
    for group in sorted(groups, key=lambda group: (-len(_personal(group.name)), -len(group.name))):
        words = without_titles(plain_words(group.name)) if group.kind == "person" else plain_words(group.name)
        candidates = fuller.get((group.kind, words), set())
        roots = {each.root() for each in islice(candidates, _MAX_FORMS)} - {group}
        if not group.entity and len(roots) == 1 and len(candidates) <= _MAX_FORMS:
            _join(group, roots.pop())


def _shorter_forms(group: _Group) -> Iterator[Words]:
    words = plain_words(group.name)
    if group.kind == "organization" and not set(words) & words_with(role.FUNCTION):
        if words[0] not in words_with(role.ADJECTIVE | role.PREFIX | role.QUALIFIER) and not group.name[:2].isupper():
            yield from (words[:size] for size in range(max(len(words) - 2, 1), len(words)))
    elif group.kind == "person" and len(bare := without_titles(words)) > 1 and "of" not in bare:
        *given, last = bare
        forms: set[Words] = {(word, last) for word in given}
        forms |= {(given[0][0], last), ("".join(word[0] for word in given), last)}
        forms |= {(given[0], "".join(word[0] for word in given[1:]), last), bare}
        forms |= {bare[at:] for at in range(1, len(bare) - 1)} | {(given[0], word) for word in given[1:]}
        yield from forms - {words}


class _People:
    """Who a lone surname or first name is, as the text goes on."""

    def __init__(self, groups: list[_Group]) -> None:
        self._first: dict[str, _Group] = {}
        self._latest: dict[str, _Group] = {}
        for group in dict.fromkeys(groups):
            if group.kind == "person" and len(words := _personal(group.name)) > 1:
                for word in (words[0], words[-1]) if "of" not in words else words[:1]:
                    self._first.setdefault(word, group)

    def note(self, group: _Group, written: str, leads: bool) -> None:
        """A relative who is named in passing, and `leads` no sentence, does not take the surname over."""
        is_full_name = group.kind == "person" and len(words := _personal(written)) > 1 and "of" not in words
        if is_full_name and (leads or words[-1] not in self._latest or self._first.get(words[-1]) is group):
            self._latest[words[-1]] = group

    def last_named(self, word: str) -> _Group | None:
        (surname, *rest) = plain_words(word)
        return None if rest or surname in words_with(role.FUNCTION | role.CALENDAR) else self._latest.get(surname)

    def meant_by(self, written: str, group: _Group, tag: str) -> _Group | None:
        kind = kind_of(tag) or group.kind
        if len(words := _personal(written)) > 1 or kind not in ("person", *_VAGUE):
            return None
        return self._latest.get(words[0]) or (None if group.entity else self._first.get(words[0]))


def _with_unmarked(text: str, names: list[Name], groups: list[_Group]) -> Iterator[tuple[Name, _Group | None]]:
    """Also, without a group, each capitalised word between the names that has no other beside it."""
    end = 0
    for name, group in zip([*names, Name(len(text), len(text))], [*groups, None], strict=True):
        words = list(CAPITALISED.finditer(text, end, name.start))
        for at, word in enumerate(words):
            before = words[at - 1] if at and words[at - 1].end() + 1 == word.start() else None
            after = words[at + 1].start() if at + 1 < len(words) else name.start if group else -1
            is_harmless = not before or before[0].casefold() in words_with(role.FUNCTION | role.TITLE)
            if is_harmless and not (after == word.end() + 1 and text[word.end()] == " "):
                yield Name(*word.span()), None
        if group:
            yield name, group
        end = name.end
