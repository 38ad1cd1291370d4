"""Delimited text and spreadsheets as rows of text cells."""

import csv
import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import Any

from tailrex.formats.source import MAX_LINE_BYTES, Source

Grid = Iterator[tuple[int, list[str]]]
"""Each row that is not empty after its line number, with its cells stripped."""

SEPARATORS = "\t,;| "
NO_BREAK = "\xa0"
"""Comes with names pasted from the web, and looks like the space that it stands for."""


def is_spreadsheet(source: Source) -> bool:
    return source.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def cell_text(value: Any) -> str:
    """A typed value as the text that a person would have typed."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
        return (value if value.isascii() else value.encode(errors="replace").decode()).strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list):
        return "|".join(map(cell_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def sheets(source: Source) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    source.unit = "row"
    try:
        data = io.BytesIO(source.read())
        if zipfile.is_zipfile(data):
            source.check_size(sum(member.file_size for member in zipfile.ZipFile(data).infolist()))
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            rows = sheet.to_python(skip_empty_area=False)
            with suppress(MergedCellsNotSupported):
                for (top, left), (bottom, _) in sheet.merged_cell_ranges:  # one head beside several facts
                    for row in rows[top + 1 : bottom + 1]:
                        row[left : left + 1] = rows[top][left : left + 1]
            cells = ([cell_text(value) for value in row] for row in rows)
            yield ((at, row) for at, row in enumerate(cells, 1) if any(row))
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise source.error(f"this is not a readable spreadsheet ({error})", "Unpack it, or save it as CSV.") from None


def sample(source: Source, separator: str) -> list[tuple[int, list[str]]]:
    """The first rows as `separator` would cut them, for choosing one."""
    lines = source.start.decode(errors="replace").splitlines()[:60]
    rows = (next(_reader([line or " "], separator, quoted=True, strict=False)) for line in lines)
    return [(at, [cell.strip() for cell in row]) for at, row in enumerate(rows, 1) if "".join(row).strip()]


def delimited(source: Source, separator: str) -> Grid:
    reader = _reader(source.lines(), separator, quoted=separator not in "\t " or _is_quoted(source, separator))
    at = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield at, cells
            at = reader.line_num + 1
    except csv.Error as error:
        remedy = 'Put the whole cell in quotes and double each " inside it.'
        raise source.error(f"the quotes in this row do not pair up ({error})", remedy, at) from None


def _is_quoted(source: Source, separator: str) -> bool:
    """Spreadsheets quote the cells of a TSV file, and scripts do not: to them a quote is part of a name."""
    if not any(b'"' in block for _, block in source.blocks()):
        return False
    try:
        # A cell that runs over both a line and a separator began at a stray quote.
        rows = _reader(source.lines(), separator, quoted=True)
        return not any("\n" in cell and separator in cell for row in rows for cell in row)
    except csv.Error:
        return False


def _reader(lines: Any, separator: str, *, quoted: bool, strict: bool = True) -> Any:
    csv.field_size_limit(MAX_LINE_BYTES)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)
