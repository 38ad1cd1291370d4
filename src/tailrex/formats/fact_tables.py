"""Facts as CSV, JSON lines and Parquet."""

import csv
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tailrex.errors import InputError
from tailrex.formats.cells import escaped
from tailrex.formats.facts import FACTS, Fact
from tailrex.formats.output import new_stream
from tailrex.storage import new_file

ROW_GROUP = 1 << 14
_CELLS = ("head", "relation", "tail", "head_name", "tail_name", "score", "text_score", "decision")


def write_csv(facts: Iterator[Fact], path: Path) -> None:
    """A row for each fact. Its sentences share a cell, a line each, as do their documents."""
    with new_stream(path) as stream:
        stream.write("\ufeff")  # without it, Excel does not read UTF-8
        writer = csv.writer(stream)
        writer.writerow([*_CELLS, "sentences", "documents"])
        for fact in facts:
            lines = ("\n".join(each[name] or "" for each in fact["evidence"]) for name in ("text", "document"))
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
        schema = pa.schema(
            [*FACTS, *((name, pa.string() if kind == pa.null() else kind) for name, kind in types.items())]
        )
        with new_file(path) as scratch, pq.ParquetWriter(scratch, schema) as writer:
            while rows:
                if late := set().union(*rows) - set(schema.names):
                    raise InputError(f"only later facts have the field {min(late)!r}", "Export them as JSON lines.")
                writer.write_table(pa.Table.from_pylist(rows, schema))
                rows = list(islice(facts, ROW_GROUP))
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
        raise InputError(f"a field of the facts has no one type ({error})", "Export them as JSON lines.") from None
