"""Finding the wanted columns of a table by their names, whatever holds the table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from tailrex.formats import grids, records
from tailrex.formats.grids import Grid
from tailrex.formats.source import Source
from tailrex.progress import log

HEADER_ROWS = 30
"""How far down the header may lie."""


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns of one kind of table."""

    names: dict[str, str]
    """Each column and its accepted headers, best first, separated by spaces and spelled as `_plain` leaves them."""
    required: tuple[str, ...]
    bare: tuple[str, ...] = ()
    """The order of the columns in a file without a header, if that is allowed."""
    raw: tuple[str, ...] = ()
    """Columns whose values in a record stay as they are, instead of becoming stripped text."""
    others: bool = False
    """Whether each row ends with a dict of its cells by header, without the required and the raw ones."""

    def other_cells(self, header: Iterable[str], cells: Iterable[Any], found: dict[str, int]) -> list[Any]:
        """What `others` adds to a row."""
        if not self.others:
            return []
        taken = [found.get(name) for name in (*self.required, *self.raw)]
        return [{name: cell for at, (name, cell) in enumerate(zip(header, cells, strict=False)) if at not in taken}]

    def find(self, header: Iterable[str]) -> dict[str, int]:
        """The position of each column that the header has."""
        plain = [_plain(cell) for cell in header]
        found = {column: [name for name in names.split() if name in plain] for column, names in self.names.items()}
        return {column: plain.index(names[0]) for column, names in found.items() if names}

    def fits(self, header: Iterable[str]) -> bool:
        return self.find(header).keys() >= set(self.required)


def read_columns(source: Source, layout: Layout) -> pa.Table:
    """Every column of the layout as text, empty where absent, and each row's place in `at`."""
    schema = pa.schema([("at", pa.int64()), *((name, pa.string()) for name in layout.names)])
    rows, parts = read_rows(source, layout), [schema.empty_table()]
    while batch := list(islice(rows, 1 << 10)):
        places, cells = zip(*batch, strict=True)
        parts.append(pa.table([places, *zip(*cells, strict=True)], schema=schema))
    return pa.concat_tables(parts).combine_chunks()


def read_rows(source: Source, layout: Layout) -> Grid:
    """Each row's cells in the order of the layout."""
    if records.is_parquet(source):
        return record_rows(source, records.batch_records(records.parquet_batches(source)), layout)
    # JSON under a stray first line would pass for CSV, with its keys as the header.
    if records.is_json(source) or (source.suffix in (".json", ".jsonl", ".ndjson") and b"\n{" in source.start):
        return record_rows(source, records.json_records(source), layout)
    if grids.is_spreadsheet(source):
        grid = _best_sheet(source, layout)
    else:
        grid = grids.delimited(source, max(grids.SEPARATORS, key=lambda sep: _merit(grids.sample(source, sep), layout)))
    return _complete(source, _grid_rows(source, grid, layout), layout)


def record_rows(source: Source, given: records.Records, layout: Layout) -> Grid:
    find = cache(layout.find)
    readers = {name: (lambda value: value) if name in layout.raw else grids.cell_text for name in layout.names}

    def rows() -> Grid:
        for at, record in given:
            if not isinstance(record, dict):
                raise source.error("this record is not an object with named fields", "Remove it.", at)
            found, values = find(tuple(record)), list(record.values())
            if not found.keys() >= set(layout.required):
                raise _missing(source, list(record), layout, at)
            cells = [read(values[found[name]]) if name in found else "" for name, read in readers.items()]
            yield at, cells + layout.other_cells(record, values, found)

    return _complete(source, rows(), layout)


def has_header(source: Source, layout: Layout) -> bool:
    return any(layout.fits(row) for sep in grids.SEPARATORS[:-1] for _, row in grids.sample(source, sep)[:HEADER_ROWS])


def _plain(header: str) -> str:
    """A header without case, punctuation or a note in brackets."""
    return re.sub(r"\(.*?\)|[\W_]", "", str(header)[:80].casefold())


def _merit(rows: list[tuple[int, list[str]]], layout: Layout) -> tuple[int, int, int]:
    """How well the rows suit the layout: by a whole header, else by their width, else by part of a header."""
    top = [row for _, row in rows[:HEADER_ROWS]]
    named = max((len(layout.find(row)) for row in top if layout.fits(row)), default=0)
    bare = 0 if named else sum(_width(row) == len(layout.bare) for _, row in rows)
    return named, bare, sum(len(layout.find(row)) for row in top)


def _width(row: list[str]) -> int:
    return max(index for index, cell in enumerate(row, 1) if cell) if any(row) else 0


def _best_sheet(source: Source, layout: Layout) -> Grid:
    sheets = [rows for sheet in grids.sheets(source) if (rows := list(sheet))] or [[]]
    best = max(range(len(sheets)), key=lambda index: _merit(sheets[index][:60], layout))
    if len(sheets) > 1:
        log.warning("%s: read only sheet %d of the %d that hold cells", source.path, best + 1, len(sheets))
    return iter(sheets[best])


def _grid_rows(source: Source, grid: Grid, layout: Layout) -> Grid:
    top = list(islice(grid, HEADER_ROWS))
    if not top:
        return
    # A title may happen to be a column's name, so the row that names the most columns is the header.
    first = max(range(len(top)), key=lambda index: (layout.fits(top[index][1]), len(layout.find(top[index][1]))))
    at, header = top[first]
    found, width = layout.find(header), len(header)
    # In a file without a header, an entity may happen to be called "Key" or "Title".
    accident = first > 0 and len(set(found.values())) == 1 and _width(top[0][1]) == _width(header) == len(layout.bare)
    if layout.fits(header) and not accident:
        source.note("skipped rows above the header", top[0][0], first)
        top = top[first + 1 :]
    else:
        bare = [index for index, (_, row) in enumerate(top) if _width(row) == len(layout.bare)]
        if len(bare) * 2 < len(top) - 1 or not bare or len(layout.find(top[bare[0]][1])) > 1:
            raise _missing(source, header, layout, at)
        header, found, width = [], {name: index for index, name in enumerate(layout.bare)}, len(layout.bare)
        source.assumed_order = True
        log.warning("%s: no header, so the columns were taken as %s", source.path, ", ".join(layout.bare))

    needed = max(found[name] for name in layout.required) + 1
    picks = [found.get(name, width) for name in layout.names]
    comment_marks = () if "text" in layout.names else ("# ", "```")
    for at, row in chain(top, grid):
        if row == header:
            source.note("skipped repeats of the header", at)
        elif row[0].startswith(("#", "```") if len(row) < needed else comment_marks):
            source.note("skipped comments", at)
        elif len(row) < needed or any(row[width:]):
            remedy = "Give every row the same columns, and put a cell that holds the separator in quotes."
            raise source.error(f"this row has {len(row)} cells where {width} were expected", remedy, at)
        else:
            row += [""] * (width + 1 - len(row))
            yield at, [row[index] for index in picks] + layout.other_cells(header, row, found)


def _complete(source: Source, rows: Grid, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    required = [(index, name) for index, name in enumerate(layout.names) if name in layout.required]
    kept, empty = False, None
    for at, row in rows:
        for index, name in required:
            if not row[index]:
                source.note(f"skipped rows with an empty {name}", at)
                empty = empty or (name, at)
                break
        else:
            kept = True
            yield at, row
    if empty and not kept:
        raise source.error(f"no row is complete: the first has an empty {empty[0]}", "Fill that column.", empty[1])


def _missing(source: Source, header: list[str], layout: Layout, at: int) -> Exception:
    absent = [name for name in layout.required if name not in layout.find(header)]
    shown = ", ".join(repr(cell[:30]) for cell in header[:8])
    remedy = f"The header needs the names {', '.join(layout.required)}."
    return source.error(f"found no column for {' and '.join(absent)} among {shown}", remedy, at)
