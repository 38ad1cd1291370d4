"""Paragraphs from typeset lines: joined over the ends of lines, columns and pages, with broken words mended."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from tailrex.formats.prose import join_lines
from tailrex.formats.texts.article import Article, Place
from tailrex.formats.texts.hyphens import Hyphens
from tailrex.formats.texts.page_layout import Row

_CLOSED = re.compile(r"""[.!?:。！？][\s"'”’»)\]⁰¹²³⁴-⁹]*$""")
_STOP = re.compile(r"[.!?](\s|$)|[。！？।]")
_ITEM = re.compile(r"[•◦▪■‣·*\ue000-\uf8ff]|[-–] ")
_NUMBERED = re.compile(r"\(?\d{1,2}[.)] |\[\d{1,3}\] ")
_MAX_ASIDES = 12
"""The footnotes, captions and the like that a sentence may be interrupted by."""


class Line(NamedTuple):
    text: str
    page: int
    size: float
    is_full: bool
    """It ended for want of room."""
    drop: float | None
    """How far below the line before it, in times the usual. None at the top of a column."""
    stands_alone: bool
    """It is no sentence, and has room above and below: a heading, or a running head that is not repeated."""


def lines_of(rows: list[Row], page: int) -> Iterator[Line]:
    """The rows of one column."""
    main = [max(row, key=lambda each: len(each.text)) for row in rows]
    drops = [lower.baseline - upper.baseline for upper, lower in pairwise(main)]
    texts = [" ".join(each.text for each in row) for row in rows]
    # A list has neither the end of a sentence nor a line that begins in the middle of one.
    is_prose = [bool(text[0].islower() or _STOP.search(text)) for text in texts]
    for index, (row, stretch) in enumerate(zip(rows, main, strict=True)):
        near = rows[max(index - 3, 0) : index + 4]
        left, right = min(each[0].left for each in near), max(each[-1].right for each in near)
        next_word = len(rows[index + 1][0].text.split()[0]) if index + 1 < len(rows) else 5
        reach = row[-1].right + min(next_word + 1, 12) * stretch.size / 2
        has_cells = any(after.left - before.right > 2.5 * stretch.size for before, after in pairwise(row))
        is_full = right - left > 10 * stretch.size and reach > left + 0.85 * (right - left) and not has_cells
        is_full &= any(is_prose[max(index - 5, 0) : index + 6])
        usual = min(median_low(drops[max(index - 5, 0) : index + 4] or [0]), 2.5 * stretch.size)
        drop = drops[index - 1] / max(usual, stretch.size) if index else None
        room = all(each > 1.3 * max(usual, stretch.size) for each in drops[max(index - 1, 0) : index + 1])
        is_label = not texts[index][0].islower() and not _CLOSED.search(texts[index][-8:])
        yield Line(texts[index], page, stretch.size, is_full, drop, room and is_label and not (is_full and index))


def running_text(lines: list[Line]) -> Article:
    """A paragraph a line."""
    hyphens = Hyphens([line.text for line in lines])
    parts, places, size = [], list[Place](), 0
    for paragraph in _paragraphs(lines):
        for line, after in zip(paragraph, [*paragraph[1:], None], strict=True):
            if not places or places[-1].page != line.page:
                places.append(Place(size, line.page))
            parts.append(line.text + "\n" if after is None else _joint(line, after, hyphens))
            size += len(parts[-1])
    return Article("".join(parts).removesuffix("\n"), places=places)


def _paragraphs(lines: list[Line]) -> list[list[Line]]:
    paragraphs: list[list[Line]] = []
    latest: list[Line] = []
    for line in lines:
        if not (latest and _goes_on(latest[-1], line)):
            latest = _interrupted(paragraphs[-_MAX_ASIDES:], line)
            if not latest:
                paragraphs.append(latest)
        latest.append(line)
    return paragraphs


def _goes_on(before: Line, line: Line) -> bool:
    if not _same_type(before, line) or _ITEM.match(line.text) or before.stands_alone or line.stands_alone:
        return False
    is_open = not _CLOSED.search(before.text[-8:])
    if _NUMBERED.match(line.text) and not (is_open and before.is_full):
        return False
    if line.drop is None:
        return is_open and (before.is_full or line.text[0].islower())
    if line.drop > 1.3:
        return is_open and before.is_full and line.text[0].islower()
    return before.is_full or (is_open and (line.text[0].islower() or before.text[-1] in ",-‐\xad"))


def _interrupted(paragraphs: list[list[Line]], line: Line) -> list[Line]:
    """The paragraph that was left in mid-sentence, and that `line` takes up. Else a new one."""
    in_mid_sentence = line.text[0].islower()
    for paragraph in reversed(paragraphs):
        last = paragraph[-1]
        if paragraph is not paragraphs[-1] and last.is_full and _goes_on(last, line._replace(drop=None)):
            return paragraph
        is_note = last.size < line.size and not _same_type(last, line)
        is_head = last.stands_alone and (in_mid_sentence or paragraphs[-1][0].drop is None)
        is_caption = in_mid_sentence and line.drop is None and len(paragraph) <= 3
        if not (is_note or is_head or is_caption):
            break
    return []


def _same_type(first: Line, second: Line) -> bool:
    return abs(first.size - second.size) <= 0.07 * first.size


def _joint(line: Line, after: Line, hyphens: Hyphens) -> str:
    """A line as it stands before the next one of its paragraph."""
    text = line.text
    if (mended := hyphens.mended(text, after.text)) is not None:
        return mended
    return text if re.search(r"\S[–—/]$", text[-2:]) else text[:-1] + join_lines(f"{text[-1]}\n{after.text[0]}")[:-1]
