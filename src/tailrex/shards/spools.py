"""Data that is written a part at a time: into a folder if there is one, and else into memory."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tailrex.data.ragged import Array
from tailrex.data.tables import bytes_of


@dataclass
class Shards:
    """Tables of one schema, each a Parquet file."""

    folder: Path | None
    parts: list[Any] = field(default_factory=list)

    @classmethod
    def resumed(cls, folder: Path) -> "Shards":
        """With the tables that an earlier process wrote there, except its last, which may be cut short."""
        folder.mkdir(exist_ok=True)
        return cls(folder, [folder / f"{part}.parquet" for part in range(len(list(folder.iterdir())) - 1)])

    def add(self, table: pa.Table) -> None:
        if self.folder is None:
            self.parts.append(table)
        else:
            self.parts.append(self.folder / f"{len(self.parts)}.parquet")
            with self.parts[-1].open("wb") as file:
                pq.write_table(table, file, 1 << 16, use_dictionary=False, compression="none", write_statistics=False)

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: int) -> pa.Table:
        if self.folder is None:
            return self.parts[index]
        with self.parts[index].open("rb") as file:
            return pq.ParquetFile(file).read(use_threads=False)

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self.__getitem__, range(len(self)))


class Spool:
    """One flat array. Its file has no name, so it lasts exactly as long as what is mapped from it."""

    def __init__(self, folder: Path | None) -> None:
        self.file: IO[bytes] = io.BytesIO() if folder is None else tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def add(self, values: Array) -> None:
        self.file.write(np.ascontiguousarray(values).ravel().data)

    def finish(self, dtype: type) -> Array:
        with self.file as file:
            file.flush()
            if isinstance(file, io.BytesIO) or not file.tell():  # an empty file cannot be mapped
                file.seek(0)
                return np.frombuffer(bytearray(file.read()), dtype)
            return np.asarray(np.memmap(file, dtype, "r+"))


class TextSpool:
    """One array of strings."""

    def __init__(self, folder: Path | None) -> None:
        self._offsets, self._data, self.rows = Spool(folder), Spool(folder), 0
        self._offsets.add(np.zeros(1, np.int64))

    def add(self, texts: pa.Array) -> None:
        data, offsets = bytes_of(texts)
        self._offsets.add(offsets[1:] - offsets[0] + self._data.file.tell())
        self._data.add(data[offsets[0] : offsets[-1]])
        self.rows += len(texts)

    def finish(self) -> pa.LargeStringArray:
        buffers = self._offsets.finish(np.int64), self._data.finish(np.uint8)
        return pa.LargeStringArray.from_buffers(self.rows, *map(pa.py_buffer, buffers))


def mapped(tables: Iterable[pa.Table], schema: pa.Schema, folder: Path | None) -> pa.Table:
    """The tables end to end, as a memory-mapped Arrow IPC stream."""
    spool = Spool(folder)
    with pa.ipc.new_stream(spool.file, schema) as writer:
        for table in tables:
            writer.write(table.cast(schema))
    return pa.ipc.open_stream(pa.py_buffer(spool.finish(np.uint8))).read_all()
