"""One labelled sentence with its two mentions, as every labelled format is read into it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Annotated, NamedTuple

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, Field

from tailrex.data.scripts import CJK_SIGNS, UNSPACED, character_class
from tailrex.data.tables import INSTANCES
from tailrex.formats.source import Source

PLACED = INSTANCES.append(pa.field("at", pa.int64()))
"""`INSTANCES` with each row's place in its file. Ids and names may still be null."""

MAX_OCCURRENCES = 100
"""Of one name in one sentence, when the closest pair is sought."""

LETTER = re.compile(rf"[^\W{character_class(*UNSPACED, *CJK_SIGNS)}]")  # of a script that puts spaces between words

Span = tuple[int, int]
Offset = Annotated[int, Field(gt=-(2**30), lt=2**30)]


class Mention(NamedTuple):
    id: str | None
    name: str | None
    span: Span
    types: Sequence[str] = ()


class Row(NamedTuple):
    text: str
    head: Mention
    tail: Mention
    relation: str | None
    document: str | None = None
    syntax: str | None = None


class Fields(BaseModel):
    """Part of a JSON record. Ids are text even where the file has numbers."""

    # Any bound on strings makes pydantic refuse half a surrogate pair, which Arrow could not store.
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True, str_min_length=0)


class Record(Fields, ABC):
    """One record of a JSON format."""

    @abstractmethod
    def rows(self, source: Source, at: int) -> Iterator[Row]:
        """Its rows. A `ValueError` says what is wrong with the record."""


def table_of(rows: Iterable[tuple[int, Row]]) -> pa.Table:
    flat = (
        (h.id, t.id, h.name, t.name, h.types, t.types, text, *h.span, *t.span, relation, document, syntax, at)
        for at, (text, h, t, relation, document, syntax) in rows
    )
    parts = []
    while batch := list(islice(flat, 1 << 11)):
        parts.append(pa.table(list(zip(*batch, strict=True)), schema=PLACED))
    return pa.concat_tables(parts) if parts else PLACED.empty_table()


def token_span(tokens: Sequence[str], start: int, end: int) -> Span:
    """The characters of `tokens[start:end]` once the tokens are joined by spaces."""
    if not 0 <= start < end <= len(tokens):
        raise ValueError(f"the token span {start}..{end} (end excluded) is empty or outside the {len(tokens)} tokens")
    return sum(map(len, tokens[:start])) + start, sum(map(len, tokens[:end])) + end - 1


def closest(heads: Iterable[Span], tails: Iterable[Span]) -> tuple[Span, Span] | None:
    """The two separate spans with the least between them. Of equals, the first."""
    pairs = product(islice(heads, MAX_OCCURRENCES), islice(tails, MAX_OCCURRENCES))
    gaps = [(max(head[0] - tail[1], tail[0] - head[1]), head, tail) for head, tail in pairs]
    best = min((gap for gap in gaps if gap[0] >= 0), default=None)
    return best and best[1:]


def find_names(
    source: Source, at: int, text: str, head: str, tail: str, given: tuple[Span | None, Span | None] = (None, None)
) -> tuple[Span, Span] | None:
    """The closest mentions of two names, keeping a span that is `given`. None, counted, if the text lacks one."""
    heads = [given[0]] if given[0] else _occurrences(text, head)
    tails = [given[1]] if given[1] else _occurrences(text, tail)
    if not (heads and tails):
        source.note("skipped rows whose sentence lacks one of the two names", at)
        return None
    # The "Leeds" in "Leeds United" is no mention of the city.
    spans = closest(_whole_words(text, _outside(heads, tails)), _whole_words(text, _outside(tails, heads)))
    if spans is None:  # GDS has such rows, and its published counts include them
        source.note("rows where one name occurs only within the other", at)
    return spans or (heads[0], tails[0])


def _occurrences(text: str, name: str) -> list[Span]:
    spans: list[Span] = []
    start = text.find(name) if name else -1
    while start >= 0 and len(spans) < MAX_OCCURRENCES:
        spans.append((start, start + len(name)))
        start = text.find(name, start + len(name))
    if spans or not name:
        return spans
    loose = r"[\s_]".join(map(re.escape, re.split(r"[\s_]", name)))
    return [match.span() for match in islice(re.finditer(loose, text, re.IGNORECASE), MAX_OCCURRENCES)]


def _outside(spans: list[Span], others: list[Span]) -> list[Span]:
    return [span for span in spans if not any(o[0] <= span[0] and span[1] <= o[1] and o != span for o in others)]


def _whole_words(text: str, spans: list[Span]) -> list[Span]:
    """The spans that cut no word in two, if there are any."""
    if len(spans) < 2:
        return spans
    beside = [text[max(start - 1, 0) : start] + text[end : end + 1] for start, end in spans]
    return [span for span, edges in zip(spans, beside, strict=True) if not LETTER.search(edges)] or spans
