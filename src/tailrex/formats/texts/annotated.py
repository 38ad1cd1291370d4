"""Passages with marked entities, as PubTator and BioC hold them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from tailrex.formats.mentions import Mention
from tailrex.formats.source import Source
from tailrex.formats.texts.article import Article, Place

_MAX_GAP = 1000
"""Characters between two passages that are filled in, so that offsets stay the file's."""
_NO_ID = ("-", "-1", "None", "CUI-less")
_ID = r"(?:\w+:)?[A-Z]{0,4}\d+|-1?"
_SEVERAL_IDS = re.compile(rf"(?:{_ID})(?:[|,;+](?:{_ID}))+")
"""The single id of a variant, such as `c|SUB|G|94|C`, has such signs too."""


class Annotation(NamedTuple):
    offset: int
    """In the document."""
    length: int
    text: str
    type: str
    id: str
    parts: Sequence[str] = ()
    """Where it has several ids, the name for each."""


class Passage(NamedTuple):
    offset: int
    text: str
    section: str
    annotations: Sequence[Annotation] = ()


def annotated(source: Source, at: int, name: str, passages: Iterable[Passage], fields: Mapping[str, Any]) -> Article:
    """The passages, each on a new line."""
    text, places, shifted = "", [], []
    for passage in passages:
        gap = passage.offset - len(text)
        text += "\n" * (gap if 0 < gap <= _MAX_GAP else bool(text))
        places.append(Place(len(text), section=passage.section or None))
        shifted += [(each, each.offset - passage.offset + len(text)) for each in passage.annotations]
        text += passage.text.encode(errors="replace").decode()
    mentions = {mention for each, start in shifted for mention in _mentions(source, at, text, each, start)}
    return Article(text, name, fields, places, sorted(mentions))


def _mentions(source: Source, at: int, text: str, given: Annotation, start: int) -> Iterator[Mention]:
    end = start + given.length
    if given.text and text[start:end].split() != given.text.split():
        # NCBI's own files count some characters as several.
        if not (found := list(re.finditer(re.escape(given.text), text))):
            source.note("skipped mentions that are not in their document's text", at)
            return
        source.note("moved mentions whose offsets miss their text to where it is nearest", at)
        start, end = min((abs(match.start() - start), match.span()) for match in found)[1]
    if not 0 <= start < end <= len(text):
        source.note("skipped mentions that are not in their document's text", at)
        return
    ids = re.split("[|,;+]", given.id) if _SEVERAL_IDS.fullmatch(given.id) else [given.id]
    if len(ids) > 1 and len(ids) == len(given.parts):
        spans = _shares(text[start:end], given.parts)
    else:
        spans = {0: (0, end - start)}
    source.note("left out ids that share their mention with another", at, len(ids) - len(spans))
    for index, (first, last) in spans.items():
        yield Mention(start + first, start + last, given.type, "" if ids[index] in _NO_ID else ids[index])


def _shares(written: str, parts: Sequence[str]) -> dict[int, tuple[int, int]]:
    """The words of "renal and hepatic failure" that stand for "renal failure", and those for "hepatic failure"."""
    words = list(re.finditer(r"\w+", written))
    free, spans = [word[0].casefold() for word in words], {}
    for index, part in sorted(enumerate(parts), key=lambda each: each[1].casefold() not in written.casefold()):
        first, _, size = SequenceMatcher(None, free, re.findall(r"\w+", part.casefold())).find_longest_match()
        if size:
            spans[index] = words[first].start(), words[first + size - 1].end()
            free[first : first + size] = [""] * size
    return spans
