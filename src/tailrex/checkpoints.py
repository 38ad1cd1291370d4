"""Keep work on disk, under a key of the content of everything that it was made from."""

import hashlib
import io
import json
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import IO, Any, ParamSpec, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex import __version__
from tailrex.data.ragged import Array
from tailrex.storage import new_file
from tailrex.urls import locate

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cached(folder: Path | None, make: Callable[Arguments, Result], *records: type) -> Callable[Arguments, Result]:
    """`make`, with its results kept in `folder` and mapped from there. `records` are the data classes in a result."""
    if folder is None:
        return make

    def look_up(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        path = folder / f"{make.__name__}-{fingerprint(args, kwargs)}"
        if (result := restore(path, *records)) is not None:
            return result
        save(path, make(*args, **kwargs))
        return restore(path, *records)

    return look_up


def fingerprint(*values: Any) -> str:
    """A key for this release and the content of arrays, Arrow data, files, plain values, and containers of those."""
    digest = hashlib.sha256(__version__.encode())

    def add(value: Any) -> None:
        if isinstance(value, np.ndarray):
            digest.update(f"{value.dtype}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).data)
        elif isinstance(value, Path):
            with locate(value).open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        elif isinstance(value, list | tuple):
            for item in (len(value), *value):
                add(item)
        elif isinstance(value, dict) or is_dataclass(value):
            add(list((value if isinstance(value, dict) else vars(value)).items()))
        elif isinstance(value, pa.Table | pa.ChunkedArray | pa.Array):
            add(_arrow_content(value))
        else:
            digest.update(f"{value!r},".encode())

    add(values)
    return digest.hexdigest()[:24]


def _arrow_content(value: Any) -> Any:
    """Its values alone, since equal values can lie in unequal buffers."""
    if isinstance(value, pa.Table):
        return value.columns
    column = value.combine_chunks() if isinstance(value, pa.ChunkedArray) else value
    if pa.types.is_list(column.type):
        return [pc.list_value_length(column), column.flatten()]
    if column.type not in (pa.string(), pa.large_string()):
        return column.to_numpy(zero_copy_only=False)
    texts = pa.LargeListArray.from_arrays([0, len(column)], column.fill_null("").cast(pa.large_binary()))
    text = pc.binary_join(texts, pa.scalar(b"", pa.large_binary()))[0].as_buffer()
    return [pc.binary_length(column), np.frombuffer(text, np.uint8)]


def save(path: Path, value: Any) -> None:
    """Write nested arrays, Arrow data, data classes and JSON values as one Arrow IPC file."""
    with new_file(path) as scratch, scratch.open("wb") as file:
        _write(value, file)


def restore(path: Path, *records: type) -> Any:
    """What `save` wrote, memory-mapped and with lists for tuples, or None if the file is missing or cut short."""
    try:
        return _read(np.asarray(np.memmap(path, np.uint8, "c")), records)
    except (FileNotFoundError, ValueError):
        return None


def encode(value: Any) -> bytes:
    """What `save` would write."""
    _write(value, sink := io.BytesIO())
    return sink.getvalue()


def decode(data: bytes | pa.Buffer, *records: type) -> Any:
    return _read(np.frombuffer(data, np.uint8).copy(), records)


def _write(value: Any, file: IO[bytes]) -> None:
    """One row, in which each array is a list."""
    columns: list[pa.Array] = []

    def described(part: Any) -> list[Any]:
        if isinstance(part, pa.Table):
            return ["table", described({name: part[name].combine_chunks() for name in part.column_names})]
        if isinstance(part, np.ndarray):
            _, column = described(pa.array(np.ascontiguousarray(part).reshape(-1).view(np.uint8)))
            return ["array", [column, part.dtype.str, part.shape]]
        if isinstance(part, pa.Array):
            columns.append(pa.LargeListArray.from_arrays([0, len(part)], part))
            return ["column", len(columns) - 1]
        if is_dataclass(part):
            return [type(part).__name__, described(vars(part))]
        if isinstance(part, dict):
            return ["dict", described(list(part.items()))]
        return ["list", [described(item) for item in part]] if isinstance(part, list | tuple) else ["plain", part]

    layout = pa.array([json.dumps(described(value))])
    row = pa.record_batch([*columns, layout], [*map(str, range(len(columns))), "layout"])
    with pa.ipc.new_file(file, row.schema, options=pa.ipc.IpcWriteOptions(allow_64bit=True)) as writer:
        writer.write(row)


def _read(data: Array, records: tuple[type, ...]) -> Any:
    row = pa.ipc.open_file(pa.py_buffer(data)).get_batch(0)

    def built(kind: str, content: Any) -> Any:
        match kind:
            case "plain":
                return content
            case "column":
                return row[content].values
            case "array":  # a view of `data`, since Arrow's own are read-only
                values = row[content[0]].values
                start = values.buffers()[1].address - data.ctypes.data if len(values) else 0
                return data[start : start + len(values)].view(content[1]).reshape(content[2])
            case "list":
                return [built(*item) for item in content]
            case "dict":
                return dict(built(*content))
            case "table":
                return pa.table(built(*content))
        return {record.__name__: record for record in records}[kind](**built(*content))

    return built(*json.loads(row["layout"][0].as_py()))
