"""Labelled sentences as a flat table: DeepKE's columns, or those of `INSTANCES`."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tailrex.data.tables import INSTANCES, SPAN_COLUMNS
from tailrex.formats.cells import split_cell
from tailrex.formats.choosing import settle_text
from tailrex.formats.columns import Layout
from tailrex.formats.grids import Grid
from tailrex.formats.rows import PLACED, Mention, Row, Span, find_names
from tailrex.formats.source import Source


def _side(side: str, *others: str) -> dict[str, str]:
    def spelled(*endings: str) -> str:
        return " ".join(word + ending for ending in endings for word in (side, *others))

    return {
        side: spelled("name", "", "entity", "text"),
        f"{side}_id": spelled("id", ""),
        f"{side}_start": spelled("start", "offset"),
        f"{side}_end": spelled("end"),
        f"{side}_types": spelled("types", "type"),
    }


COLUMNS = Layout(
    {
        "text": "sentence text sent",
        "relation": "relation label predicate rel",
        "document": "document docid",
        "syntax": "syntax",
        **_side("head", "subject", "entity1", "e1"),
        **_side("tail", "object", "entity2", "e2"),
    },
    required=("text", "head", "tail"),
    several=("head_types", "tail_types"),
    rules=(settle_text,),
)


def flat_rows(source: Source, grid: Grid) -> Iterator[tuple[int, Row]]:
    for at, (text, relation, document, syntax, *cells) in grid:
        source.records += 1
        head, tail = cells[:5], cells[5:]
        first, second = _given_span(source, at, text, head), _given_span(source, at, text, tail)
        if not (first and second):
            if head[2] or tail[2]:
                source.note("rows whose offsets miss the names, which were searched for instead", at)
            if not (spans := find_names(source, at, text, head[0], tail[0], given=(first, second))):
                continue
            first, second = spans
        ends = _mention(head, first), _mention(tail, second)
        yield at, Row(text, *ends, relation, document or None, syntax or None)


def read_regular(table: pa.Table) -> pa.Table | None:
    """`PLACED` from a table that has ids and spans under the names of `INSTANCES`. None for any other."""
    names = table.column_names
    needed, optional = ["text", *SPAN_COLUMNS], {"head_id", "tail_id", "head_type", "tail_type", "label"}
    if not {"head", "tail", *needed} <= set(names) or optional & set(names) or len(set(names)) < len(names):
        return None
    if any(table[name].null_count for name in needed):
        return None
    columns = {"at": np.arange(1, len(table) + 1)}
    for field in INSTANCES:
        try:
            column = table[field.name].cast(field.type) if field.name in names else pa.nulls(len(table), field.type)
        except pa.ArrowException:
            return None
        columns[field.name] = column.fill_null([]) if pa.types.is_list(field.type) else column
    return pa.table(columns, schema=PLACED)


def _given_span(source: Source, at: int, text: str, side: list[str]) -> Span | None:
    """A start and an end stand as given. A start alone must lead to the name, since DeepKE never checks it."""
    name, _, *cells, _ = side
    start, end = (int(match[1]) if (match := re.fullmatch(r"(-?\d{1,9})(\.0)?", cell)) else None for cell in cells)
    if start is not None and end is not None:
        return start, end
    if cells[1]:
        raise source.error(f"the span {cells[0]!r}..{cells[1]!r} is not two whole numbers", "Mend or clear it.", at)
    return (start, start + len(name)) if start is not None and start >= 0 and text.startswith(name, start) else None


def _mention(side: list[str], span: Span) -> Mention:
    return Mention(side[1], side[0], span, split_cell(side[4], ";,"))
