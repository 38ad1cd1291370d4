"""Facts as CSV, JSON lines and Parquet."""

import csv
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tailrex.errors import InputError
from tailrex.formats.cells import escaped
from tailrex.formats.facts import FACTS, PLACE, Fact, schema_with
from tailrex.formats.output import new_stream
from tailrex.storage import new_file

ROW_GROUP = 1 << 14
_CELLS = ("head", "relation", "tail", "head_name", "tail_name", "score", "text_score", "decision")
_EVIDENCE = {"text": "sentences", "document": "documents"}
_ORIGINS = {"start": pa.int64(), **{field.name: field.type for field in PLACE}}


def write_csv(facts: Iterator[Fact], path: Path) -> None:
    """A row for each fact. Its sentences share a cell, a line each, as do their documents, pages and so on."""
    first = list(islice(facts, ROW_GROUP))
    origins = _origins(first)
    headers = _EVIDENCE | {name: f"{name}s" if name in _ORIGINS else name for name in origins}
    with new_stream(path) as stream:
        stream.write("\ufeff")  # without it, Excel does not read UTF-8
        writer = csv.writer(stream)
        writer.writerow([escaped(name) for name in (*_CELLS, *headers.values())])
        for fact in chain(first, facts):
            _refuse_late(_origins([fact]), origins)
            evidence = list(map(_flat, fact["evidence"]))
            lines = ("\n".join(_text(each.get(name)) for each in evidence) for name in headers)
            row = [*map(fact.get, _CELLS), *lines]
            writer.writerow([escaped(cell) if isinstance(cell, str) else cell for cell in row])


def write_jsonl(facts: Iterator[Fact], path: Path) -> None:
    with new_stream(path) as stream:
        stream.writelines(json.dumps(fact, ensure_ascii=False, default=str) + "\n" for fact in facts)


def write_parquet(facts: Iterator[Fact], path: Path) -> None:
    """The columns of `FACTS`, and any others that the first rows have."""
    rows = list(islice(facts, ROW_GROUP))
    try:
        others = dict.fromkeys(name for row in rows for name in row if name not in FACTS.names)
        types = {name: pa.array([row.get(name) for row in rows]).type for name in others}
        origins = _origins(rows)
        extras = [pa.field(name, _ORIGINS[name]) for name in origins if name in _ORIGINS]
        if fields := {name.removeprefix("fields."): pa.string() for name in origins if name not in _ORIGINS}:
            extras.append(pa.field("fields", pa.struct(fields)))
        schema = pa.schema(
            [
                *schema_with(extras),
                *((name, pa.string() if kind == pa.null() else kind) for name, kind in types.items()),
            ]
        )
        with new_file(path) as scratch, pq.ParquetWriter(scratch, schema) as writer:
            while rows:
                _refuse_late(set().union(*rows, _origins(rows)), [*schema.names, *origins])
                writer.write_table(pa.Table.from_pylist(rows, schema))
                rows = list(islice(facts, ROW_GROUP))
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
        raise InputError(f"a field of the facts has no one type ({error})", "Export them as JSON lines.") from None


def _flat(sentence: dict[str, Any]) -> dict[str, Any]:
    return sentence | {f"fields.{name}": value for name, value in (sentence.get("fields") or {}).items()}


def _origins(facts: list[Fact]) -> list[str]:
    """What their evidence has of `start`, `page`, `section` and `fields.NAME`."""
    names = dict.fromkeys(name for fact in facts for sentence in fact["evidence"] for name in _flat(sentence))
    return [name for name in _ORIGINS if name in names] + [name for name in names if name.startswith("fields.")]


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _refuse_late(names: Iterable[str], first: Iterable[str]) -> None:
    """The first rows settle the columns."""
    if late := set(names) - set(first):
        raise InputError(f"only later facts have the field {min(late)!r}", "Export them as JSON lines.")
