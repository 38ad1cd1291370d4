"""The short names that a document goes on to use: "Ada" for Ada Byron, and "the Union" for the Fjord Rail Union."""

import re
from collections.abc import Iterator

from tailrex.corpus import words as role
from tailrex.corpus.tags import kind_of
from tailrex.data.documents import Entity, Span
from tailrex.text.joining import CAPITALISED, Name, Words
from tailrex.text.spelling import plain_words, without_titles, words_with

_RUN = re.compile(rf"{CAPITALISED.pattern}(?:[ \u00a0]{CAPITALISED.pattern})*")
_WORD = re.compile(r"\S+")
_BEFORE_PLACE = re.compile(r"\b(?:[Ii]n|[Aa]t|[Nn]ear)\s\Z")
_ARTICLE = re.compile(r"(?<!of )\b[Tt]he\s\Z|\b[a-z]+ of the\s\Z")
"""Not that of "Land of the Dead"."""
_MAX_WORDS = 6
"""Of a person's name."""
_NO_NAME = role.FUNCTION | role.CALENDAR | role.TITLE | role.ADJECTIVE | role.PREFIX | role.QUALIFIER


def with_short_names(text: str, names: list[Name]) -> list[Name]:
    """Also the capitalised words between the ordered `names` that fit just one entity named before them."""
    meanings: dict[Words, Entity | None] = {}
    strangers: set[str] = set()
    found, end = [], 0
    for name in [*names, Name(len(text), len(text))]:
        for start, stop, is_whole in _runs(text, end, name.start):
            words, before = plain_words(text[start:stop]), text[max(start - 24, 0) : start]
            entity = meanings.get(("the", *words) if _ARTICLE.search(before) else words) if is_whole else None
            if entity and not _BEFORE_PLACE.search(before) and not strangers.intersection(words):
                found.append(Name(start, stop, entity=entity))
            elif len(words) > 1:  # after an unknown "Ada Lund", "Ada" may be either
                strangers.update(words)
        if name.entity:
            found.append(name)
            for words in _short_forms(text[name.start : name.end], name.entity):
                other = meanings.setdefault(words, name.entity)
                meanings[words] = other if other and other.id == name.entity.id else None
        end = name.end
    return found


def _runs(text: str, start: int, end: int) -> Iterator[tuple[*Span, bool]]:
    """Capitalised words in a row, without a leading "The" or title, and whether no name or number goes on from them."""
    for run in _RUN.finditer(text, start, end):
        words = _WORD.finditer(text, *run.span())
        lead = words_with(role.FUNCTION | role.TITLE)
        if first := next((word for word in words if word[0].casefold() not in lead), None):
            after = text[run.end() : run.end() + 5]
            follows_name = start > 0 and text[start : first.start()] == " "
            goes_on = re.match(r"(?:[ -]| of )[^\Wa-z]", after)
            yield first.start(), run.end(), not (follows_name or goes_on)


def _short_forms(written: str, entity: Entity) -> Iterator[Words]:
    words = plain_words(written)
    if len(words) < 2 or not written[0].isupper():
        return
    words = words[: words.index("of", 1)] if "of" in words[1:] else words
    if "person" not in map(kind_of, entity.types):
        if words[-1] not in words_with(role.ADJECTIVE):
            yield "the", words[-1]
        return
    words = without_titles(words)[:_MAX_WORDS]
    for start, word in enumerate(words):
        if len(word) > 2 and word not in words_with(_NO_NAME | role.COMMON):
            yield (word,)
        yield from (words[start:end] for end in range(start + 2, len(words) + 1))
