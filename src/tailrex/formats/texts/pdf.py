"""The running text of a PDF. PDFium gives the characters and where they stand."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from threading import Lock
from typing import Any

from tailrex.formats.source import Source
from tailrex.formats.texts.article import SUPERSCRIPTS, Article
from tailrex.formats.texts.page_layout import Page, Stretch, columns_of, rows_of, running_rows
from tailrex.formats.texts.typeset import lines_of, running_text

_ONE_AT_A_TIME = Lock()
"""PDFium is not safe on several threads, even with a document each."""
_LAST_HYPHEN = "\x02"
"""How PDFium writes a hyphen that ends a line. No line break follows it."""
_WORD = re.compile(rf"[^\s{_LAST_HYPHEN}]+{_LAST_HYPHEN}?|{_LAST_HYPHEN}")
_UNPRINTED = re.compile(r"[\x00-\x1f\ufffe\uffff]")
_MAX_SPACE_EMS = 0.9


def read_pdf(source: Source) -> Article:
    pdfium, data = source.library("pypdfium2", "documents"), source.read()
    source.unit = "page"
    try:
        with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(data)) as document:
            title = document.get_metadata_value("Title")
            pages = [_directions(pdfium.raw, page) for page in document]
    except (pdfium.PdfiumError, UnicodeDecodeError) as error:
        raise source.error(f"this PDF is damaged or locked ({error})", "Save it again, or as text.") from None
    running = running_rows([main for main, *_ in pages])
    lines = []
    for number, (main, *turned) in enumerate(pages):
        body = [row for index, row in enumerate(main.rows) if (number, index) not in running]
        source.note("left out running heads and page numbers", number + 1, len(main.rows) - len(body))
        source.note("pages without text, which may be scans", number + 1, not main.rows)
        for rows in (*(each.rows for each in turned), body):
            lines += [line for column in columns_of(rows) for line in lines_of(column, number + 1)]
    if not lines:
        raise source.error("this PDF holds no text, perhaps only scans", "Run OCR on it first.")
    return running_text(lines)._replace(fields={"title": "" if title.casefold() == "untitled" else title})


def _directions(raw: Any, page: Any) -> list[Page]:
    """The page once for each way that its text runs, turned upright. The one with the most text is first."""
    found: dict[int, list[list[Stretch]]] = defaultdict(list)
    with closing(page), closing(page.get_textpage()) as text:
        for turns, word in _words(raw, text.raw):
            runs = found[turns]
            if not runs or not _follows(runs[-1][-1], word):
                runs.append([])
            runs[-1].append(word)
        left, bottom, right, top = page.get_bbox()
    pages = []
    for turns in sorted(found, key=lambda turns: -sum(map(len, found[turns]))):
        edges = sorted(_upright(x, y, turns)[1] for x, y in ((left, bottom), (right, top)))
        pages.append(Page(rows_of([_joined(run) for run in found[turns]]), *edges))
    return pages or [Page([], 0, 0)]


def _words(raw: Any, page: Any) -> Iterator[tuple[int, Stretch]]:
    """In the order of the file, each with the quarter turns of its direction."""
    codes = (raw.FPDFText_GetUnicode(page, index) for index in range(raw.FPDFText_CountChars(page)))
    characters = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    matrix, box, x, y = raw.FS_MATRIX(), raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()

    def baseline(index: int, turns: int) -> float:
        raw.FPDFText_GetCharOrigin(page, index, x, y)
        return _upright(x.value, y.value, turns)[1]

    for match in _WORD.finditer(characters):
        first, last = match.start(), match.end() - 1
        raw.FPDFText_GetMatrix(page, first, matrix)
        turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
        corners = []
        for index in (last, first):
            raw.FPDFText_GetLooseCharBox(page, index, box)
            corners += [_upright(box.left, box.top, turns), _upright(box.right, box.bottom, turns)]
        size = abs(raw.FPDFText_GetFontSize(page, first)) * math.hypot(matrix.c, matrix.d)
        if size < 2:  # a bitmap font has a scale of its own
            size = max(abs(corners[-1][1] - corners[-2][1]), 2)
        level, text = baseline(first, turns), match[0]
        for digit in re.finditer(r"(?<=.)[0-9]", text):
            if baseline(first + digit.start(), turns) < level - 0.2 * size:
                text = text[: digit.start()] + digit[0].translate(SUPERSCRIPTS) + text[digit.end() :]
        text = _UNPRINTED.sub("", text.replace(_LAST_HYPHEN, "-"))
        if text and math.isfinite(level + size + sum(x for x, _ in corners)):
            # A character beyond the basic plane may come as two halves.
            text = text.encode("utf-16le", "surrogatepass").decode("utf-16le", "replace")
            yield turns, Stretch(text, min(corners)[0], max(corners)[0], level, size)


def _upright(x: float, y: float, turns: int) -> tuple[float, float]:
    return ((x, -y), (y, x), (-x, y), (-y, -x))[turns]


def _follows(before: Stretch, word: Stretch) -> bool:
    """On either side, since some scripts run from the right."""
    size = max(before.size, word.size)
    gap = max(word.left - before.right, before.left - word.right)
    return abs(word.baseline - before.baseline) < size / 2 and gap < _MAX_SPACE_EMS * size


def _joined(words: list[Stretch]) -> Stretch:
    usual = sorted(words, key=lambda word: word.size)[len(words) // 2]
    left, right = min(word.left for word in words), max(word.right for word in words)
    text = words[0].text
    for before, word in pairwise(words):  # PDFium puts a space after a superscript
        text += " " * (word.text[0] not in ",.;:)" or abs(word.left - before.right) > word.size / 8) + word.text
    return Stretch(text, left, right, usual.baseline, usual.size)
