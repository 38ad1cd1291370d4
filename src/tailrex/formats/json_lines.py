"""Write Arrow tables as JSON lines, a column at a time."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numba import njit

from tailrex.data.parallel import in_parallel
from tailrex.data.ragged import Array
from tailrex.data.tables import PathArg, bytes_of
from tailrex.formats.json_text import encode, quoted
from tailrex.formats.output import new_stream

_ROWS_AT_ONCE = 2**13


def write_json_lines(tables: Iterable[pa.Table], path: PathArg) -> None:
    batches = (batch for table in tables for batch in table.to_batches(_ROWS_AT_ONCE) if len(batch))
    with new_stream(path) as stream:
        for lines in in_parallel(_lines, batches):
            stream.buffer.write(lines.data)


def _lines(batch: pa.RecordBatch) -> Array:
    between = ["{"]
    cells: list[pa.Array] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        values, quote = _as_json(column)
        between[-1] += f"{', ' * bool(cells)}{encode(name)}: {quote}"
        between.append(quote)
        cells.append(values)
    between[-1] += "}\n"
    return _interleaved(*bytes_of(pa.array(between)), *bytes_of(pa.concat_arrays(cells)))


def _as_json(column: pa.Array) -> tuple[pa.Array, str]:
    """Each value's text, and the quotation mark that it still needs, if any."""
    if pa.types.is_floating(column.type):
        numbers = column.cast(pa.string())
        return numbers.fill_null("null") if numbers.null_count else numbers, ""
    if not pa.types.is_string(column.type):
        return pa.array(map(encode, column.to_pylist()), pa.string()), ""
    if not column.null_count and not _needs_escapes(*bytes_of(column)):
        return column, '"'
    return quoted(column).fill_null("null").cast(pa.string()), ""


@njit(cache=True, nogil=True)
def _needs_escapes(data: Array, offsets: Array) -> bool:
    found, used = False, data[offsets[0] : offsets[-1]]
    for index in range(len(used)):
        found |= (used[index] < ord(" ")) | (used[index] == ord('"')) | (used[index] == ord("\\"))
    return found


@njit(cache=True, nogil=True)
def _interleaved(between: Array, between_offsets: Array, cells: Array, offsets: Array) -> Array:
    """Row by row, C + 1 fixed pieces around the cells of C columns, which stand end to end."""
    columns = len(between_offsets) - 2
    rows = (len(offsets) - 1) // columns
    lines, size = np.empty(rows * between_offsets[-1] + offsets[-1], np.uint8), 0
    for row in range(rows):
        for column in range(columns):
            size = _copy(lines, size, between, between_offsets, column)
            size = _copy(lines, size, cells, offsets, column * rows + row)
        size = _copy(lines, size, between, between_offsets, columns)
    return lines


@njit(cache=True, inline="always")
def _copy(target: Array, size: int, data: Array, offsets: Array, piece: int) -> int:
    start, length = offsets[piece], offsets[piece + 1] - offsets[piece]
    for index in range(length):
        target[np.uint64(size + index)] = data[np.uint64(start + index)]
    return size + length
