"""Strings as the lines of one UTF-8 buffer, and the batches that a corpus is read in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from tailrex.corpus.characters import classify
from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import bytes_of
from tailrex.kernels.octets import WIDTH, copy

BATCH_BYTES = 8 << 20

_MARGIN = 3 * WIDTH  # line breaks that let every kernel read past either end


@dataclass(frozen=True)
class Text:
    """Every position here is a byte offset into `data`."""

    data: Array
    kind: Array
    """For each byte, the kind of the character that it belongs to."""
    offsets: Array
    """Where each string begins, then the end of the last. Each has gained a line break."""

    @classmethod
    def of(cls, strings: pa.Array | pa.ChunkedArray) -> "Text":
        offsets = _MARGIN + ragged.offsets_of(pc.binary_length(strings).to_numpy() + 1)
        data, row = np.empty(offsets[-1] + _MARGIN, np.uint8), 0
        data[:_MARGIN] = data[-_MARGIN:] = data[offsets - 1] = ord("\n")
        for chunk in strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]:
            source, edges = bytes_of(chunk)
            _copy(source, edges[:-1], edges[1:], data, offsets[row:])
            row += len(chunk)
        data.flags.writeable = False  # as `bytes_of` gives it, so that a kernel is compiled once
        return cls(data, classify(data), offsets)

    def byte_spans(self, rows: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Of spans that count code points in the strings `rows`."""
        points = np.flatnonzero(self.data & 0xC0 != 0x80) if len(rows) else rows
        origin = np.searchsorted(points, self.offsets)[rows]
        return points[origin + starts], points[origin + ends]

    def strings(self, starts: Array, ends: Array) -> pa.LargeStringArray:
        offsets = ragged.offsets_of(ends - starts)
        data = np.empty(offsets[-1], np.uint8)
        _copy(self.data, starts, ends, data, offsets)
        return pa.LargeStringArray.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(data))


def batches(documents: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same documents in batches of about `BATCH_BYTES`, so that no result depends on how they arrived."""
    waiting: list[pa.Table] = []
    size = 0
    for table in documents:
        start = 0
        for row, length in enumerate(pc.binary_length(table["text"]).to_pylist()):
            size += length
            if size >= BATCH_BYTES:
                yield pa.concat_tables([*waiting, table[start : row + 1]])
                waiting, size, start = [], 0, row + 1
        if start < len(table):
            waiting.append(table[start:])
    if waiting:
        yield pa.concat_tables(waiting)


@njit(cache=True, nogil=True)
def _copy(source: Array, starts: Array, ends: Array, target: Array, places: Array) -> None:
    for row in range(len(starts)):
        copy(target, places[row], source, starts[row], ends[row] - starts[row])
