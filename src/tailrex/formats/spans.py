"""Checks that spans lie in their text and mark the names that they are said to."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.parallel import in_parallel
from tailrex.data.ragged import Array
from tailrex.data.tables import trailing_bytes
from tailrex.formats.source import Source

SIDES = ("head", "tail")
SAMPLE = 1000

CONVENTIONS: dict[str, Callable[[str, int, int], str]] = {
    "an included end": lambda text, start, end: text[start : end + 1],
    "an included last word": lambda text, start, end: text[start:end] + " " + "".join(text[end:].split()[:1]),
    "counting from 1": lambda text, start, end: text[max(start - 1, 0) : end - 1],
    "counting from 1 with an included end": lambda text, start, end: text[max(start - 1, 0) : end],
    "token indices": lambda text, start, end: " ".join(text.split()[start:end]),
    "token indices with an included end": lambda text, start, end: " ".join(text.split()[start : end + 1]),
    "a start and a length": lambda text, start, end: text[start : start + end],
    "UTF-8 bytes": lambda text, start, end: text.encode()[start:end].decode(errors="replace"),
    "UTF-16 units": lambda text, start, end: text.encode("utf-16le")[2 * start : 2 * end].decode("utf-16le", "replace"),
}
"""Other ways to count, as what each would make of a span."""

_INNER_SPACE = re.compile(r"(?<=\S)[\s_]+(?=\S)")
_REMEDY = "Count characters of the text (or items of 'token') from 0, with the end excluded."


class Marked(NamedTuple):
    """A mention as the file gave it."""

    at: int
    name: str | None
    text: str
    start: int
    end: int

    def fits(self, convention: str) -> bool:
        """Edges count here: a span that is one too long mostly gains only a space."""
        both = self.name or "", CONVENTIONS[convention](self.text, self.start, self.end)
        name, marked = (_INNER_SPACE.sub("", each.casefold()) for each in both)
        return bool(name) and name == marked

    def differs(self) -> bool:
        """Whether it has a name, and marks something other than that name or, as a surname does, its last word."""
        words = (self.name or "").split()
        return bool(words) and _loose(self.text[self.start : self.end]) not in (_loose(self.name), _loose(words[-1]))

    def __str__(self) -> str:
        return self.described(CONVENTIONS)

    def described(self, conventions: Iterable[str]) -> str:
        marks = f"marks {self.text[self.start : self.end][:80]!r}"
        if not 0 <= self.start < self.end <= len(self.text):
            marks = f"is empty, reversed or outside the text's {len(self.text)} characters"
        fitting = " or as ".join(filter(self.fits, conventions))
        fitting = fitting and f"; it would fit as {fitting}"
        return f"the span {self.start}..{self.end}{f' of {self.name!r}' * bool(self.name)} {marks}{fitting}"


def with_names(source: Source, table: pa.Table) -> tuple[pa.Table, list[Marked]]:
    """`PLACED` with the marked text for absent names, and the mentions whose name is not what they mark."""
    parts = list(in_parallel(partial(_with_names, source), filter(len, table.to_batches())))
    misaligned = sorted(mention for _, found in parts for mention in found)
    return pa.Table.from_batches([batch for batch, _ in parts], table.schema), misaligned


def _with_names(source: Source, batch: pa.RecordBatch) -> tuple[pa.RecordBatch, list[Marked]]:
    misaligned: list[Marked] = []
    text = _Texts(batch["text"])
    for side in SIDES:
        start, end = batch[f"{side}_start"].to_numpy(), batch[f"{side}_end"].to_numpy()
        for bad in _marked(batch, side, (start < 0) | (start >= end) | (end > text.lengths)):
            raise source.error(str(bad), _REMEDY, bad.at)
        found, names = text.slices(start, end), batch[f"{side}_name"]
        if found.equals(names):
            continue
        if names.null_count < len(names):
            differing = _marked(batch, side, np.asarray(pc.not_equal(found, names).fill_null(False)))
            misaligned += filter(Marked.differs, differing)
            found = pc.if_else(pc.not_equal(names, "").fill_null(False), names, found)
        batch = batch.set_column(batch.schema.get_field_index(f"{side}_name"), f"{side}_name", found)
    return batch, misaligned


def refuse_other_convention(source: Source, table: pa.Table, misaligned: list[Marked]) -> None:
    """Stop if another way of counting mends at least as many spans as it breaks.

    A name that merely differs is allowed: many files give the canonical one.
    """
    for convention in CONVENTIONS:
        if mended := [mention for mention in misaligned[:SAMPLE] if mention.fits(convention)]:
            last = misaligned[:SAMPLE][-1].at + SAMPLE
            near = table.filter(pc.field("at") <= last).to_batches(SAMPLE)
            mentions = (mention for batch in near for side in SIDES for mention in _marked(batch, side))
            broken = (
                m for m in mentions if _loose(m.name) == _loose(m.text[m.start : m.end]) and not m.fits(convention)
            )
            if len(list(islice(broken, len(mended) + 1))) <= len(mended):
                raise source.error(mended[0].described([convention]), _REMEDY, mended[0].at)


def _marked(batch: pa.RecordBatch, side: str, rows: Array | None = None) -> Iterator[Marked]:
    if rows is not None and not rows.any():
        return iter(())
    columns = batch.select(["at", f"{side}_name", "text", f"{side}_start", f"{side}_end"])
    return map(Marked, *(columns if rows is None else columns.filter(rows)).to_pydict().values())


def _loose(name: str | None) -> str:
    """Without what lower-casing and tokenising change."""
    return re.sub(r"[\W_]", "", (name or "").casefold()) or (name or "").strip()


class _Texts:
    """Slices of many texts by code points, which Arrow offers only with one span for all."""

    def __init__(self, texts: pa.LargeStringArray) -> None:
        _, offsets, self.data = texts.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
        self.base = bounds[0]
        trailing = trailing_bytes(np.frombuffer(self.data, np.uint8)[self.base : bounds[-1]])
        starts = bounds - self.base - np.searchsorted(trailing, bounds - self.base)
        self.starts, self.lengths = starts[:-1], np.diff(starts)
        self.characters_before = trailing - np.arange(len(trailing))

    def slices(self, start: Array, end: Array) -> pa.StringArray:
        points = np.stack([self.starts + start, self.starts + end], axis=1).ravel()
        cuts = self.base + points + np.searchsorted(self.characters_before, points, side="right")
        pieces = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), self.data)
        return pieces.take(np.arange(0, len(cuts), 2)).cast(pa.string())
