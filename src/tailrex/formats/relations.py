"""The list of relations: a table, or a benchmark's map from name to number."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from tailrex.data.documents import Document, Entity, Mention
from tailrex.data.tables import RELATIONS, PathArg
from tailrex.formats import grids, records
from tailrex.formats.cells import split_cell, texts_in
from tailrex.formats.columns import Layout, has_header, read_rows
from tailrex.formats.labels import negative_labels
from tailrex.formats.source import Source

COLUMNS = Layout(
    {
        "id": "relationid relation predicate property pid rel id name label",
        "name": "name label relationname title",
        "description": "description definition desc comment",
        "parent": "parent parentid broader",
        "group": "group",
        "head_types": "headtypes headtype subjecttypes subjecttype",
        "tail_types": "tailtypes tailtype objecttypes objecttype",
        "symmetric": "symmetric issymmetric",
        "inverse": "inverse inverseof",
        "examples": "examples example examplesentences",
    },
    required=("id",),
    bare=("id", "name"),
    several=("head_types", "tail_types", "examples"),
    option="--relations",
)

_NUMBERED = re.compile(r'"?(.*?[^\s,;"])"?[\s,;]++"?(-?\d+)(?:\.0)?"?[,;]*')
_MARKS = re.compile(r"\[(?P<head>[^][{}]+)\]|\{(?P<tail>[^][{}]+)\}")
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"), False)

Rows = list[tuple[int | None, list[str]]]


def read_relations(path: PathArg) -> pa.Table:
    """`RELATIONS`, without the negative label. A map's numbers are checked, and give the order of the rows."""
    source = Source(path)
    rows = _json_map(source) or _text_map(source) or list(read_rows(source, COLUMNS))
    relations: dict[str, dict[str, Any]] = {}
    for at, cells in rows:
        row = _typed(source, at, [_cell(cell) for cell in cells])
        earlier = relations.setdefault(row["id"], row)
        for name in COLUMNS.several:  # a schema may have a row for each pair of types
            earlier[name] = row[name] = list(dict.fromkeys([*(earlier[name] or ()), *(row[name] or ())])) or None
        if earlier != row:
            raise source.error(f"{row['id']!r} is listed twice, differently", "Keep one of the rows.", at)
    source.report()
    for label in negative_labels(relations):
        del relations[label]
    if not relations:
        raise source.error("it lists no relation", "List the relations under the header 'id', or leave the file out.")
    return pa.Table.from_pylist(list(relations.values()), RELATIONS)


def example_document(marked: str) -> Document | None:
    """From a sentence such as "[Ada] was born in {London}.", or None unless it marks one head and one tail."""
    marks = list(_MARKS.finditer(marked))
    if len(marks) != 2 or {mark.lastgroup for mark in marks} != {"head", "tail"}:
        return None
    text = _MARKS.sub(lambda mark: mark[0][1:-1], marked)
    mentions = [
        Mention(int(mark.lastgroup == "tail"), mark.start() - 2 * earlier, mark.end() - 2 * earlier - 2)
        for earlier, mark in enumerate(marks)
    ]
    names = [text[start:end] for _, start, end in sorted(mentions)]
    return Document("", text, [(0, len(text))], [Entity(name, name) for name in names], mentions)


def _cell(value: Any) -> str:
    """A list has an item on each line."""
    return (value if isinstance(value, str) else "\n".join(texts_in(value))).replace(grids.NO_BREAK, " ")


def _typed(source: Source, at: int | None, cells: list[str]) -> dict[str, Any]:
    row: dict[str, Any] = dict.fromkeys(COLUMNS.names, "") | dict(zip(COLUMNS.names, cells, strict=False))
    for side in ("head_types", "tail_types"):
        row[side] = split_cell(row[side], ";,")
    examples = [each.strip() for each in re.split(r"[|\n]", row["examples"]) if each.strip()]
    row["examples"] = list(filter(example_document, examples))
    unmarked = len(examples) - len(row["examples"])
    source.note('skipped examples that are not marked as in "[head] was born in {tail}."', at or 0, unmarked)
    if (symmetric := _ANSWERS.get(row["symmetric"].casefold())) is None and row["symmetric"]:
        raise source.error(f"symmetric is {row['symmetric'][:40]!r}", "Write yes or no, or leave it blank.", at)
    return {name: cell or None for name, cell in row.items()} | {"symmetric": symmetric}


def _json_map(source: Source) -> Rows:
    pairs = records.json_object(source)
    if "id" in dict(pairs):
        return []
    if all(isinstance(value, list) for _, value in pairs):  # FewRel's pid2name.json
        return [(None, [*map(grids.cell_text, [key, *value][:3])]) for key, value in pairs]
    texts = [(grids.cell_text(key), grids.cell_text(value)) for key, value in pairs]
    if all(isinstance(value, str) and not value.isdecimal() for _, value in pairs):
        if all(key.isdecimal() for key, _ in texts):  # id2rel.json
            return _numbered(source, [(None, name, number) for number, name in texts])
        return [(None, [key, name]) for key, name in texts]  # DocRED's rel_info.json
    return _numbered(source, [(None, name, number) for name, number in texts])


def _text_map(source: Source) -> Rows:
    """Lines of a name, or of a name and a number."""
    if records.is_json(source) or records.is_parquet(source) or grids.is_spreadsheet(source):
        return []
    if has_header(source, COLUMNS):
        return []
    lines = [(at, line.strip()) for at, line in enumerate(source.lines(), 1) if line.strip()]
    if lines and lines[0][1].isdecimal():  # the count that some copies start with
        lines = lines[1:]
    matches = [(at, line, _NUMBERED.fullmatch(line[:1000])) for at, line in lines]
    if 2 * sum(bool(match) for *_, match in matches) > len(lines):
        return _numbered(source, [(at, match[1], match[2]) if match else (at, line, "") for at, line, match in matches])
    if any(re.search("[\t,;]", line) for _, line in lines[:1]):
        return []
    return [(at, [line]) for at, line in lines]


def _numbered(source: Source, entries: Sequence[tuple[int | None, str, str]]) -> Rows:
    names: dict[str, str] = {}
    numbers: dict[str, str] = {}
    for at, name, number in entries:
        if not number.removeprefix("-").isdecimal():
            raise source.error(f"{name!r} is not followed by a whole number", "Give each relation one.", at)
        if (other := names.setdefault(number, name)) != name:
            raise source.error(f"{other!r} and {name!r} share the number {number}", "Give each its own.", at)
        if (other := numbers.setdefault(name, number)) != number:
            raise source.error(f"{name!r} is listed under both {other} and {number}", "Keep one of them.", at)
    return [(at, [name]) for at, name, _ in sorted(entries, key=lambda entry: int(entry[2]))]
