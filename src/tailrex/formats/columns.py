"""Finding the wanted columns of a table by their names, whatever holds the table."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

import pyarrow as pa

from tailrex.errors import InputError
from tailrex.formats import grids, records
from tailrex.formats.cells import ID_FIRST, NAME_FIRST, prose_of, texts_in, unpacked
from tailrex.formats.grids import Grid
from tailrex.formats.layout import Layout
from tailrex.formats.source import Source
from tailrex.progress import log

HEADER_ROWS = 30
"""How far down the header may lie."""
_JUDGED_ROWS = 100
"""The first rows, whose cells settle which column is meant."""
Item = TypeVar("Item")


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
    layout = layout.as_chosen(source)
    if grids.is_spreadsheet(source):
        grid = _best_sheet(source, layout)
    else:
        grid = grids.delimited(source, max(grids.SEPARATORS, key=lambda sep: _merit(grids.sample(source, sep), layout)))
    return _complete(source, _grid_rows(source, grid, layout), layout)


def record_rows(source: Source, given: records.Records, layout: Layout) -> Grid:
    layout = layout.as_chosen(source)

    def rows() -> Grid:
        top, every = _peek(given)
        judged = [record for _, record in top if isinstance(record, dict)]
        seen = list(dict.fromkeys(key for record in judged for key in record))
        chosen = {}
        if layout.fits(seen):
            cells = [[record.get(key) for key in seen] for record in judged]
            chosen = {name: seen[index] for name, index in layout.choose(source, seen, cells, top[0][0]).items()}

        @cache
        def find(keys: tuple[str, ...]) -> dict[str, int]:
            """A record that lacks a chosen field may have it under another name."""
            spare = {
                name: index
                for name, index in layout.find(keys).items()
                if keys[index] not in (chosen.values() if name in chosen else seen if chosen else ())
            }
            return spare | {name: keys.index(key) for name, key in chosen.items() if key in keys}

        for at, record in every:
            if not isinstance(record, dict):
                raise source.error("this record is not an object with named fields", "Remove it.", at)
            found, values = find(tuple(record)), list(record.values())
            if not found.keys() >= set(layout.required):
                raise _missing(source, list(record), layout, at)
            row = [values[found[name]] if name in found else "" for name in layout.names]
            for index, name in enumerate(layout.names):
                if name not in layout.raw and not isinstance(row[index], list | dict):
                    row[index] = grids.cell_text(row[index])
            yield at, row + layout.other_cells(record, values, found)

    return _complete(source, rows(), layout)


def _peek(items: Iterator[Item]) -> tuple[list[Item], Iterator[Item]]:
    """The first items, and all of them. A fault among the first still waits for its turn."""
    top: list[Item] = []

    def failing(error: InputError) -> Iterator[Item]:
        yield from top
        raise error

    try:
        top.extend(islice(items, _JUDGED_ROWS))
    except InputError as error:
        return top, failing(error)
    return top, chain(top, items)


def has_header(source: Source, layout: Layout) -> bool:
    layout = layout.as_chosen(source)
    return any(layout.fits(row) for sep in grids.SEPARATORS[:-1] for _, row in grids.sample(source, sep)[:HEADER_ROWS])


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
        judged, grid = _peek(chain(top[first + 1 :], grid))
        found = layout.choose(source, header, [row for _, row in judged if row != header], at)
    else:
        bare = [index for index, (_, row) in enumerate(top) if _width(row) == len(layout.bare)]
        if layout.chosen or len(bare) * 2 < len(top) - 1 or not bare or len(layout.find(top[bare[0]][1])) > 1:
            raise _missing(source, header, layout, at)
        header, found, width = [], {name: index for index, name in enumerate(layout.bare)}, len(layout.bare)
        source.assumed_order, grid = True, chain(top, grid)
        log.warning("%s: no header, so the columns were taken as %s", source.path, ", ".join(layout.bare))

    needed = max(found[name] for name in layout.required) + 1
    picks = [found.get(name, width) for name in layout.names]
    comment_marks = () if "text" in layout.names else ("# ", "```")
    for at, row in grid:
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


def _complete(source: Source, rows: Grid, layout: Layout) -> Grid:
    required = [(index, name) for index, name in enumerate(layout.names) if name in layout.required]
    kept, empty = False, None
    texts = [(index, name) for index, name in enumerate(layout.names) if name not in layout.raw or name == "text"]
    for at, row in rows:
        for index, name in texts:
            if row[index] and isinstance(value := unpacked(row[index]), (list, dict)):
                row[index] = _from_packed(source, at, value, name, layout)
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


def _from_packed(source: Source, at: int, value: list | dict, name: str, layout: Layout) -> Any:
    is_id = name in ("id", "head", "tail", "relation") or name.endswith("_id")
    keys = ID_FIRST if is_id else NAME_FIRST
    try:
        items = [prose_of(value)] if name == "text" else texts_in(value, keys)
    except RecursionError:
        raise source.error(f"the {name} nests too deeply", "Remove it.", at) from None
    if not any(items):
        has_object = isinstance(value, dict) or any(isinstance(item, dict) for item in value)
        source.note(f"left out as {name}, objects with no name, text or id", at, bool(value) and has_object)
        return ""
    if name in layout.several:
        return value
    if len(items) > 1 and name in layout.required:
        raise source.error(f"the {name} is a list of {len(items)}, where one was expected", "Give each a row.", at)
    return "; ".join(items)


def _missing(source: Source, header: list[str], layout: Layout, at: int) -> Exception:
    absent = [name for name in layout.required if name not in layout.find(header)]
    shown = ", ".join(repr(cell[:30]) for cell in header[:8])
    remedy = f"The header needs the names {', '.join(layout.required)}."
    if absent:
        remedy += f" Or choose a column after the path, as in {layout.example(source, absent[0], 'HEADER')}."
    return source.error(f"found no column for {' and '.join(absent)} among {shown}", remedy, at)
