"""Write Arrow tables as JSON lines, a column at a time."""

import json
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import PathArg
from tailrex.formats.output import new_stream

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def write_json_lines(tables: Iterable[pa.Table], path: PathArg) -> None:
    with new_stream(path) as stream:
        for batch in (batch for table in tables for batch in table.to_batches(2**18) if len(batch)):
            pieces: list[str | pa.Array] = []
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                pieces += [f"{', ' if pieces else '{'}{_encode(name)}: ", _as_json(column)]
            lines = pc.binary_join_element_wise(*pieces, "}\n", "")
            stream.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_py())


def _as_json(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        return column.cast(pa.string()).fill_null("null")
    if pa.types.is_string(column.type):  # ids and names repeat, so each is escaped once
        coded = column.dictionary_encode(null_encoding="encode")
        return pa.array(map(_encode, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
    return pa.array(map(_encode, column.to_pylist()), pa.string())
