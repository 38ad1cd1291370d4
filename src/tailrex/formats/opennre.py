"""OpenNRE's JSON lines, with character or token spans, and its older JSON array."""

import io
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from pydantic import AliasChoices, Field

from tailrex.data import ragged
from tailrex.data.tables import bytes_of, trailing_bytes
from tailrex.formats.json_text import quoted, strung
from tailrex.formats.rows import PLACED, Fields, Mention, Offset, Record, Row, find_names, token_span
from tailrex.formats.source import Source

_TEXTS = pa.list_(pa.string())


class Entity(Fields):
    id: str | None = None
    name: str | None = Field(None, validation_alias=AliasChoices("name", "word"))
    pos: tuple[Offset, Offset] | None = None
    type: list[str] | str | None = None

    def mention(self, span: tuple[int, int]) -> Mention:
        types = self.type or []
        return Mention(self.id, self.name, span, [types] if isinstance(types, str) else types)


class OpenNre(Record):
    h: Entity = Field(validation_alias=AliasChoices("h", "head"))
    t: Entity = Field(validation_alias=AliasChoices("t", "tail"))
    text: str | None = Field(None, validation_alias=AliasChoices("text", "sentence"))
    token: list[str] | None = Field(None, validation_alias=AliasChoices("token", "tokens"))
    relation: list[str] | str | None = None
    anno_relation_list: list[str] | None = None
    document: str | None = None
    syntax: str | None = None

    def rows(self, source: Source, at: int) -> Iterator[Row]:
        if self.text is None and self.token is None:
            raise ValueError("it has neither 'text' nor 'token'")
        text = " ".join(self.token or []) if self.text is None else self.text
        if self.h.pos and self.t.pos:
            head, tail = self.h.pos, self.t.pos
            if self.text is None and self.token is not None:
                head, tail = token_span(self.token, *head), token_span(self.token, *tail)
        elif self.h.pos or self.t.pos or not (self.h.name and self.t.name):
            raise ValueError("'h' and 't' need a 'pos' each, or else a 'name' each and no 'pos'")
        elif spans := find_names(source, at, text := text.removesuffix("###END###").rstrip(), self.h.name, self.t.name):
            head, tail = spans
        else:
            return
        labels: Any = self.relation if self.anno_relation_list is None else self.anno_relation_list
        for label in (labels or ["NA"]) if isinstance(labels, list) else [labels]:
            yield Row(text, self.h.mention(head), self.t.mention(tail), label, self.document, self.syntax)


def read_regular(block: bytes, line: int) -> pa.Table | None:
    """`PLACED` from lines that all have one shape, many times faster than `OpenNre`. None for any others."""
    lines = _line_numbers(block)
    try:
        first = json.loads(io.BytesIO(block.lstrip()).readline())["h"]
        entity = pa.struct(
            {
                "id": pa.int64() if isinstance(first.get("id"), int) else pa.string(),
                "name": pa.string(),
                "pos": pa.list_(pa.int32()),
                "type": pa.string() if isinstance(first.get("type"), str) else _TEXTS,
            }
        )
        texts = dict.fromkeys(("relation", "document", "syntax"), pa.string())
        fields = {"h": entity, "t": entity, "text": pa.large_string(), "token": _TEXTS, "anno_relation_list": _TEXTS}
        raw = pa.json.read_json(
            pa.BufferReader(block),
            pa.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pa.json.ParseOptions(pa.schema(fields | texts), unexpected_field_behavior="ignore"),
        )
        raw.validate(full=True)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, pa.ArrowException):
        return None
    if len(raw) != len(lines) or raw["anno_relation_list"].null_count < len(raw):
        return None
    batch = raw.combine_chunks().to_batches()[0]
    columns = {name: batch[name] for name in ("text", *texts)} | {"at": line + lines}
    tokens = batch["token"] if batch["text"].null_count else None
    if tokens is not None:
        if batch["text"].null_count < len(raw) or tokens.null_count or tokens.values.null_count:
            return None
        columns["text"] = pc.binary_join(tokens, " ")
    for side, key in (("head", "h"), ("tail", "t")):
        ids, names, pos, types = batch[key].flatten()
        if (spans := _spans(pos, tokens)) is None or (types.type == _TEXTS and types.values.null_count):
            return None
        columns |= {side: ids.cast(pa.string()), f"{side}_name": names, f"{side}_types": _as_lists(types)}
        columns |= {f"{side}_start": spans[0], f"{side}_end": spans[1]}
    return pa.table(columns, schema=PLACED)


def json_lines(batch: pa.RecordBatch) -> list[str]:
    """`INSTANCES` as lines with character spans."""
    keys = ("text", "relation", "document", "syntax")
    pieces: list[Any] = ["{", *(strung(f'"{key}": ', quoted(batch[key]), ", ").fill_null("") for key in keys)]
    for side, closing in (("head", "}, "), ("tail", "}}\n")):
        entity, name = (quoted(batch[key]).fill_null("null") for key in (side, f"{side}_name"))
        start, end = (batch[f"{side}_{edge}"].cast(pa.large_string()).fill_null("null") for edge in ("start", "end"))
        sizes = pc.list_value_length(batch[f"{side}_types"]).fill_null(0).to_numpy()
        each = quoted(batch[f"{side}_types"].flatten()).fill_null("null")
        types = pa.LargeListArray.from_arrays(ragged.offsets_of(sizes), each, mask=pa.array(sizes == 0))
        listed = strung(', "type": [', pc.binary_join(types, strung(", ")), "]").fill_null("")
        pieces += [f'"{side[0]}": {{"id": ', entity, ', "name": ', name, ', "pos": [', start, ", ", end, "]", listed]
        pieces.append(closing)
    return strung(*pieces).to_pylist()


def _line_numbers(block: bytes) -> ragged.Array:
    """The lines that open an object, counted from 0."""
    data = np.frombuffer(block, np.uint8)
    starts = np.append(0, np.flatnonzero(data[:-1] == ord("\n")) + 1)
    return np.flatnonzero((data[starts] == ord("{")) | (data[starts] == 0xEF))  # or a byte-order mark


def _spans(pos: pa.ListArray, tokens: pa.ListArray | None) -> tuple[ragged.Array, ragged.Array] | None:
    if pos.null_count or pos.values.null_count or (np.diff(pos.offsets) != 2).any():
        return None
    start, end = pos.values.to_numpy().reshape(-1, 2).T
    if tokens is None:
        return start, end
    offsets = tokens.offsets.to_numpy()
    if not ((start >= 0) & (start < end) & (end <= np.diff(offsets))).all():
        return None
    data, bounds = bytes_of(tokens.values)
    places = bounds[offsets[:-1] + np.stack([0 * start, start, end])]
    places -= np.searchsorted(trailing_bytes(data), places)
    return places[1] - places[0] + start, places[2] - places[0] + end - 1  # with a space after each token


def _as_lists(types: pa.Array) -> pa.ListArray:
    if types.type == _TEXTS:
        return pa.ListArray.from_arrays(types.offsets, types.values)
    given = pc.not_equal(types, "").fill_null(False)
    return pa.ListArray.from_arrays(ragged.offsets_of(given.to_numpy(zero_copy_only=False)), types.filter(given))
