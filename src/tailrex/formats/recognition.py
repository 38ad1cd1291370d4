"""Which format of labelled sentences a file or a data frame holds, and its rows."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from tailrex.data.parallel import in_parallel
from tailrex.formats import columns, fewrel, flat, grids, nyt, opennre, records, semeval
from tailrex.formats.docred import DocRed
from tailrex.formats.reside import Reside
from tailrex.formats.rows import PLACED, Record, Row, table_of
from tailrex.formats.source import Source
from tailrex.formats.tacred import Tacred

_KINDS: dict[str, type[Record]] = {
    "OpenNRE": opennre.OpenNre,
    "FewRel": fewrel.FewRel,
    "DocRED": DocRed,
    "TACRED": Tacred,
    "RESIDE": Reside,
}
FRAME = Path("the data frame")
"""What messages call rows that are no file."""
_PARSED_AT_ONCE = 2**20
_UNKNOWN = "this is no known format of labelled sentences"
_REMEDY = 'Give a table with the columns sentence, head, tail and relation, or JSON lines with "text", "h" and "t".'


def read_file(source: Source) -> tuple[str, pa.Table]:
    """The format's name, and `PLACED`."""
    if records.is_parquet(source):
        return read_frame(source, pa.Table.from_batches(records.parquet_batches(source)))
    if records.is_json(source):
        if _kind(records.first_line(source)) == "OpenNRE":
            return "OpenNRE", _read_opennre_lines(source)
        return _read_records(source, records.json_records(source))
    if grids.is_spreadsheet(source) or columns.has_header(source, flat.COLUMNS):
        return "table", table_of(flat.flat_rows(source, columns.read_rows(source, flat.COLUMNS)))
    if semeval.is_semeval(source):
        return "SemEval", table_of(semeval.semeval_rows(source))
    if nyt.is_nyt(source):
        return "NYT", table_of(nyt.nyt_rows(source))
    for at, line in enumerate(source.lines(), 1):
        if line.strip():
            raise source.error(f"{_UNKNOWN}: it starts {line.strip()[:60]!r}", _REMEDY, at)
    return "empty", PLACED.empty_table()


def read_frame(source: Source, frame: Any) -> tuple[str, pa.Table]:
    """The same for a list of records or anything that Arrow takes as a table."""
    source.unit = "row"
    if isinstance(frame, list):
        name, rows = frame_rows(source, frame)
        return name, table_of(rows)
    try:
        table = pa.table(frame)
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise source.error(f"this is not a table ({error})", "Give a path, a data frame or a list of dicts.") from None
    if (regular := flat.read_regular(table)) is None:
        return _read_records(source, records.batch_records(table.to_batches(2048)))
    source.records = len(regular)
    return "table", regular


def frame_rows(source: Source, frame: list[Any]) -> tuple[str, Iterator[tuple[int, Row]]]:
    """The format's name, and each row of a list of records after its place."""
    source.unit = "row"
    return _record_rows(source, enumerate(frame, 1))


def _kind(record: Any) -> str | None:
    if not isinstance(record, dict):
        return None
    if isinstance(record.get("h"), list):
        return "FewRel"
    for key in ("h", "t", "head", "tail"):
        if isinstance(record.get(key), dict):
            return "OpenNRE"
    marks = {"vertexSet": "DocRED", "subj_start": "TACRED", "sub": "RESIDE"}
    return next((name for key, name in marks.items() if key in record), None)


def _read_records(source: Source, given: records.Records) -> tuple[str, pa.Table]:
    name, rows = _record_rows(source, given)
    return name, table_of(rows)


def _record_rows(source: Source, given: records.Records) -> tuple[str, Iterator[tuple[int, Row]]]:
    first = list(islice(given, 1))
    if not first:
        return "empty", iter(())
    (at, record), given = first[0], chain(first, given)
    if kind := _kind(record):
        source.streamed = kind == "RESIDE"  # its parses make gigabytes, of which little is kept
        return kind, _rows(source, given, kind)
    if isinstance(record, dict) and fewrel.is_by_relation(record):
        return "FewRel", _rows(source, fewrel.by_sentence(source, given), "FewRel")
    if isinstance(record, dict) and flat.COLUMNS.fits(record):
        return "table", flat.flat_rows(source, columns.record_rows(source, given, flat.COLUMNS))
    keys = f": its fields are {', '.join(map(repr, islice(record, 8)))}" if isinstance(record, dict) and record else ""
    raise source.error(_UNKNOWN + keys, _REMEDY, at)


def _read_opennre_lines(source: Source) -> pa.Table:
    def parse(placed: tuple[int, bytes]) -> pa.Table | records.Records:
        line, block = placed
        table = opennre.read_regular(block, line)
        return records.json_values(source, block, line) if table is None else table

    parts = list(in_parallel(parse, source.blocks(_PARSED_AT_ONCE)))
    source.records = sum(len(part) for part in parts if isinstance(part, pa.Table))
    return pa.concat_tables(
        part if isinstance(part, pa.Table) else table_of(_rows(source, part, "OpenNRE")) for part in parts
    )


def _rows(source: Source, given: records.Records, kind: str) -> Iterator[tuple[int, Row]]:
    for at, value in given:
        source.records += 1
        try:
            rows = list(_KINDS[kind].model_validate(value).rows(source, at))
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"])) or "the record"
            message = "expected an object" if problem["type"] == "model_type" else problem["msg"].lower()
            raise source.error(f"not valid as {kind} ({field}: {message})", "Mend or remove it.", at) from None
        except ValueError as error:
            raise source.error(str(error), "Mend or remove this record.", at) from None
        for row in rows:
            yield at, row
