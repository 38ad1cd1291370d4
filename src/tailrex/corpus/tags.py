"""Spans from a tagger as mentions, and the entities that they name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.mentions import Tagged
from tailrex.corpus.names import Names
from tailrex.corpus.ner import Tagger, tag_documents
from tailrex.corpus.text import Text
from tailrex.data.documents import VALUE_KINDS, Span
from tailrex.data.ragged import Array
from tailrex.data.tables import DOCUMENTS, ENTITIES, positions
from tailrex.formats.mentions import Mention

MAX_NAME = 200
"""Code points. A longer span is a passage, not a name."""

_TAGS_OF_KIND = {
    "person": "per person people human",
    "location": "loc gpe location place",
    "organization": "org organization organisation",
    "time": "date time duration",
    "number": "percent money quantity ordinal cardinal number num",
    "other": "misc other",
}
_KIND = {tag: kind for kind, tags in _TAGS_OF_KIND.items() for tag in tags.split()}
_AROUND_NAME = re.compile(r"(?:the\s+)?(.+?)(?:,?\s(?:Inc|Ltd|Corp|LLC|plc|GmbH)\.?)?(?:['’]s)?", re.DOTALL)
_SPANS = pa.list_(
    pa.struct({"start": pa.int64(), "end": pa.int64(), "name": pa.int64(), "entity": pa.int64(), "linked": pa.bool_()})
)


@dataclass(frozen=True)
class Tagging:
    """What the numbers in a corpus's `spans` stand for."""

    names: pa.Array
    rows: Array
    """The row of each tagged entity among the known ones and `entities`, which follow them."""
    entities: pa.Table
    """One whose name proves to be a known name is never mentioned."""

    def locate(self, batch: pa.Table, text: Text, names: Names, forms: Array) -> Tagged:
        """The spans of a batch, as bytes of its text. `forms` are those of `self.names`."""
        column = batch["spans"].combine_chunks()
        start, end, name, entity, linked = (each.to_numpy(zero_copy_only=False) for each in column.flatten().flatten())
        spans = text.byte_spans(pc.list_parent_indices(column).to_numpy(), start, end)
        entity = np.where(names.is_name(forms[name]) & ~linked, -1, self.rows[entity])
        return Tagged(forms[name], *spans, entity, linked)


class Tags:
    """Sees all of a corpus first, since the matcher must know every surname before it starts.

    Only the tags in `types` are taken; by default, all but dates and numbers.
    """

    def __init__(self, known: pa.Table, tagger: Tagger | None = None, types: str | Collection[str] = ()) -> None:
        self.known, self.tagger, self.given = known, tagger, 0
        self.dropped: Counter[str] = Counter()
        self._types = tag_set(types)
        self._names: dict[str, int] = {}
        self._ids: dict[str, int] = {}
        self._seen: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def mark(self, documents: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """`DOCUMENTS` with `spans`: their own `mentions`, or else the tagger's."""
        return map(self._with_spans, tag_documents(documents, self.tagger) if self.tagger else documents)

    def finish(self) -> Tagging | None:
        """None if no span was taken."""
        if not self._names:
            return None
        ids = pa.array(list(self._ids), pa.string())
        rows = positions(ids, self.known["id"])
        known_types = pc.list_flatten(self.known["types"]).unique().to_pylist()
        new = [_entity(entity, self._seen[entity], known_types) for entity in ids.filter(rows < 0).to_pylist()]
        rows[rows < 0] = len(self.known) + np.arange(len(new))
        return Tagging(pa.array(list(self._names), pa.string()), rows, pa.Table.from_pylist(new, ENTITIES))

    def _with_spans(self, table: pa.Table) -> pa.Table:
        spans: list[list[tuple]] = [[] for _ in range(len(table))]
        for row, given in enumerate(table["mentions"].to_pylist() if "mentions" in table.column_names else ()):
            text = table["text"][row].as_py() if given else ""
            spans[row] = [span for each in given if (span := self._span(text, Mention(**each)))]
        return table.select(DOCUMENTS.names).append_column("spans", pa.array(spans, _SPANS))

    def _span(self, text: str, mention: Mention) -> tuple | None:
        self.given += 1
        start, end = name_span(text, mention)
        name = " ".join(text[start:end].split())
        reason = fault(name, mention.type, self._types)
        if not (reason or self._types or mention.id) and is_value(name, mention.type):
            reason = "a date or a number"
        if reason:
            self.dropped[reason] += 1
            return None
        entity = mention.id or "new:" + unicodedata.normalize("NFC", name).replace("’", "'")
        self._seen[entity][name, mention.type] += 1
        numbers = self._names.setdefault(name, len(self._names)), self._ids.setdefault(entity, len(self._ids))
        return start, end, *numbers, bool(mention.id)


def kind_of(tag: str) -> str:
    """The usual tags and types as one of `KINDS`, and any other in lower case."""
    tag = tag.strip("/").casefold()
    return _KIND.get(tag, tag)


def tag_set(types: str | Collection[str]) -> set[str]:
    return {name.strip().casefold() for name in (types.split(",") if isinstance(types, str) else types)} - {""}


def name_span(text: str, mention: Mention) -> Span:
    """Without what taggers include and a graph's names leave out, as in "the Acme Inc.'s"."""
    marked = text[mention.start : mention.end]
    written = marked.strip()
    start = mention.start + marked.index(written)
    name = None if mention.id or len(written) > MAX_NAME else _AROUND_NAME.fullmatch(written)
    first, last = name.span(1) if name else (0, len(written))
    return start + first, start + last


def fault(name: str, tag: str, wanted: set[str]) -> str | None:
    """Why a span is left out. `wanted` is a `tag_set`, and empty for all tags."""
    if not 0 < len(name) <= MAX_NAME:
        return f"blank or over {MAX_NAME} characters"
    return f"of the type {tag!r}" if wanted and tag.casefold() not in wanted else None


def is_value(name: str, tag: str) -> bool:
    return kind_of(tag) in VALUE_KINDS or not any(map(str.isalpha, name))


def _entity(entity: str, seen: Counter[tuple[str, str]], known_types: list[str]) -> dict[str, object]:
    """Its fullest name and commonest tag, and the graph's own word for that tag, which is what a model has learnt."""
    tags: Counter[str] = Counter()
    for (_, tag), count in seen.items():
        tags[tag] += count
    tag = max(sorted(filter(None, tags)), key=tags.__getitem__, default="")
    types = dict.fromkeys(filter(None, [tag, *(name for name in known_types if kind_of(name) == kind_of(tag))]))
    return {"id": entity, "name": max((name for name, _ in seen), key=len), "aliases": [], "types": list(types)}
