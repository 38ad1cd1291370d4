"""A quick way through a large table that needs none of the general reader's care."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from tailrex.formats import records
from tailrex.formats.cells import PACKED
from tailrex.formats.columns import Layout
from tailrex.formats.grids import NO_BREAK
from tailrex.formats.source import Source

_NEEDS_CARE = (b'"', b"\0", "\ufeff".encode(), NO_BREAK.encode())
_MAY_PACK = (b"[", b"{", b"('")


def read_clean(source: Source, layout: Layout) -> pa.Table | None:
    """What `read_columns` would give, without `at`, or None.

    It takes a CSV or TSV file whose first line names just the layout's columns, with every cell filled and bare.
    """
    first = source.start.partition(b"\n")[0].decode(errors="replace").rstrip("\r")
    separator = "\t" if "\t" in first else ","
    header = first.split(separator)
    found = layout.find(header)
    if source.chosen or records.is_json(source) or not len(header) == len(set(found.values())) == len(layout.names):
        return None
    schema = pa.schema((name, pa.string()) for name in sorted(found, key=found.__getitem__))
    options = {
        "read_options": csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=8 << 20),
        "parse_options": csv.ParseOptions(delimiter=separator),
        "convert_options": csv.ConvertOptions(column_types=schema),
    }
    parts, headers = [], 0
    for line, block in source.blocks():
        block = block.removeprefix("\ufeff".encode()) if line == 1 else block
        if any(mark in block for mark in _NEEDS_CARE):
            return None
        try:
            parts.append(csv.read_csv(pa.py_buffer(block), **options))
        except pa.ArrowInvalid:
            return None
        for column in parts[-1].columns:
            if not column.equals(pc.utf8_trim_whitespace(column)) or not pc.min(pc.binary_length(column)).as_py():
                return None
        if any(mark in block for mark in _MAY_PACK) and any(
            pc.any(pc.match_substring_regex(column, PACKED)).as_py() for column in parts[-1].columns
        ):
            return None
        if any(pc.any(pc.starts_with(parts[-1][0], comment)).as_py() for comment in ("#", "```")):
            return None
        headers += pc.sum(pc.equal(parts[-1][0], header[0])).as_py()
    if headers != 1:
        return None
    layout.choose(source, header, [], 1)
    return pa.concat_tables(parts).select(list(layout.names))[1:]
