"""Where evidence comes from: its page or section, its offset in the whole document, and the record's other fields."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import PathArg, codes
from tailrex.facts.ranking import Facts
from tailrex.formats.documents import read_documents
from tailrex.formats.facts import PLACE
from tailrex.formats.texts.article import MAX_FIELD, Article, short_fields
from tailrex.progress import log
from tailrex.shards.spools import Spool, mapped

MAX_FIELDS = 50
"""Names in one corpus. Each is a column of all evidence."""
_ROWS_AT_ONCE = 1 << 14
_MARK = "\x1f"


class Provenance:
    """Sets aside on disk what a corpus says about each document, and gives it to the evidence afterwards.

    Ids may repeat in a corpus. So between the two steps a document's id also holds the address of what was set aside.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._spool, self._size = folder, Spool(folder), 0
        self._places: set[str] = set()
        self._names: dict[str, None] = {}
        self._left_out, self._example = 0, ""

    def read(self, corpus: PathArg, *, mentions: bool = False) -> Iterator[pa.Table]:
        """`read_documents`. Facts that are found in these must go through `cite`."""
        yield from read_documents(corpus, mentions=mentions, key=self._set_aside)
        if self._left_out:
            limits = f"over {MAX_FIELD:,} characters, nested, or beyond the first {MAX_FIELDS} names"
            log.info("fields that evidence will not carry (%s): %d, such as %r", limits, self._left_out, self._example)

    def cite(self, facts: Facts) -> Facts:
        """Evidence gains `page`, `section` and `fields`, each if any document has it."""
        if not len(self._stored):
            return facts
        return facts._replace(supported=self._table(facts.supported), suggested=self._table(facts.suggested))

    def texts(self, documents: Iterable[pa.Table]) -> Iterator[tuple[str, int, str]]:
        """Of each document that `read` gave, the id and the offset that its evidence is cited by, and the text."""
        for table in documents:
            for key, text in zip(table["id"].to_pylist(), table["text"].to_pylist(), strict=True):
                name, offset, *_ = self._looked_up(key)
                yield name, offset, text

    def _set_aside(self, article: Article) -> str:
        fields, left_out = short_fields(article)
        if not fields.keys() <= self._names.keys():
            new, room = [name for name in fields if name not in self._names], MAX_FIELDS - len(self._names)
            self._names |= dict.fromkeys(new[:room])
            left_out += new[room:]
        if left_out:
            self._left_out, self._example = self._left_out + len(left_out), left_out[0]
        if not (fields or article.places or article.offset or _MARK in article.id):
            return article.id
        self._places.update(name for place in article.places for name in PLACE.names if getattr(place, name))
        start = self._size
        self._size += self._spool.file.write(json.dumps([article.offset, article.places, fields]).encode())
        return f"{article.id}{_MARK}{start}:{self._size}"

    @cached_property
    def _stored(self) -> Array:
        return self._spool.finish(np.uint8)

    def _table(self, facts: pa.Table) -> pa.Table:
        index = facts.schema.get_field_index("evidence")

        def part(start: int, size: int = _ROWS_AT_ONCE) -> pa.Table:
            rows = facts.slice(start, size)
            lists = rows["evidence"].combine_chunks()
            offsets = ragged.offsets_of(lists.value_lengths().to_numpy())
            return rows.set_column(index, "evidence", type(lists).from_arrays(offsets, self._cited(lists.flatten())))

        return mapped(map(part, range(0, len(facts), _ROWS_AT_ONCE)), part(0, 0).schema, self._folder)

    def _cited(self, evidence: pa.StructArray) -> pa.StructArray:
        columns = {field.name: column for field, column in zip(evidence.type, evidence.flatten(), strict=True)}
        document, keys = codes(pa.chunked_array([columns["document"]]))
        starts = columns["start"].to_numpy().astype(np.int64)
        order, edges = np.argsort(document), ragged.offsets_of(np.bincount(document, minlength=len(keys)))
        ids, records, found = [], [], [(0, None, None)] * len(starts)
        for number, key in enumerate(keys.to_pylist()):
            name, offset, places, fields = self._looked_up(key)
            rows = order[edges[number] : edges[number + 1]]
            for row in rows if places else ():
                if passed := bisect_right(places, starts[row], key=lambda place: place[0]):
                    found[row] = places[passed - 1]
            if offset:
                starts[rows] += offset
            ids.append(name)
            records.append(fields)
        columns |= {"document": pa.array(ids, columns["document"].type).take(document), "start": pa.array(starts)}
        for index, field in enumerate(PLACE, 1):
            if field.name in self._places:
                columns[field.name] = pa.array([place[index] for place in found], field.type)
        if self._names:
            columns["fields"] = pa.array(records, pa.struct(dict.fromkeys(self._names, pa.string()))).take(document)
        return pa.StructArray.from_arrays(list(columns.values()), list(columns))

    def _looked_up(self, key: str) -> tuple[Any, ...]:
        """A document's own id, its offset, its places and its fields."""
        if _MARK not in key:
            return key, 0, [], {}
        name, _, address = key.rpartition(_MARK)
        return name, *json.loads(self._stored[slice(*map(int, address.split(":")))].tobytes())
