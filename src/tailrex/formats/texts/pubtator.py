"""PubTator: a title and an abstract, then a line for each mention and each relation."""

import re
from collections.abc import Iterator

from tailrex.formats.source import Source
from tailrex.formats.texts.annotated import Annotation, Passage, annotated
from tailrex.formats.texts.article import Article

_PASSAGE = re.compile(r"([^\s|]+)\|(\w+)\|(.*)")
_SECTIONS = {"t": "title", "a": "abstract"}


def is_pubtator(source: Source) -> bool:
    return source.suffix == ".pubtator" or bool(re.match(rb"([^\s|]+)\|t\|[^\r\n]*(\s*\Z|\s+\1[|\t])", source.start))


def read_pubtator(source: Source) -> Iterator[Article]:
    name, first, passages, annotations = "", 0, list[Passage](), list[Annotation]()
    for at, line in enumerate(source.lines(), 1):
        line = line.rstrip("\n").lstrip("\ufeff")
        cells = [cell.strip() for cell in line.split("\t")]
        if match := _PASSAGE.fullmatch(line):
            if passages and (match[1] != name or match[2] == "t"):
                yield _article(source, first, name, passages, annotations)
                passages, annotations = [], []
            name, first = match[1], first if passages else at
            offset = passages[-1].offset + len(passages[-1].text) + 1 if passages else 0
            passages.append(Passage(offset, match[3], _SECTIONS.get(match[2], match[2])))
        elif not line.strip():
            continue
        elif cells[0] != name or len(cells) < 4:
            remedy = "Write ID|t|title, ID|a|abstract, and then ID, start, end, text, type and entity between tabs."
            raise source.error("this is neither a passage nor a mention of the document above it", remedy, at)
        elif re.fullmatch(r"\d{1,9} \d{1,9}", f"{cells[1]} {cells[2]}"):
            start, end, (text, kind, entity, parts, *_) = int(cells[1]), int(cells[2]), [*cells[3:], "", "", ""]
            annotations.append(Annotation(start, end - start, text, kind, entity, parts.split("|")))
        else:
            source.note("ignored relations, since known facts come from --kg", at)
    if passages:
        yield _article(source, first, name, passages, annotations)


def _article(source: Source, at: int, name: str, passages: list[Passage], annotations: list[Annotation]) -> Article:
    title = passages[0]._replace(annotations=annotations)
    return annotated(source, at, name, [title, *passages[1:]], {"title": title.text})
