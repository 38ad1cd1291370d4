"""The Parquet tables that Microsoft's GraphRAG writes: `relationships` and `entities`."""

import re
from collections.abc import Iterator
from typing import Any

from tailrex.formats import records
from tailrex.formats.graphs.statements import Entity, Fact
from tailrex.formats.grids import cell_text
from tailrex.formats.source import Source
from tailrex.progress import log

RELATION = "related_to"
"""GraphRAG describes each edge in a sentence, and gives it no type."""
_TYPED = ("relation", "predicate", "type")


def tables_in(folder: Source) -> tuple[Source, Source | None] | None:
    """The relationships and the entities of an output folder. Early releases put `create_final_` before the names."""
    for prefix in ("", "output/", "create_final_", "artifacts/create_final_"):
        edges, nodes = (folder.path / f"{prefix}{name}.parquet" for name in ("relationships", "entities"))
        if edges.is_file():
            return folder.part(edges), folder.part(nodes) if nodes.is_file() else None
    return None


def is_table(source: Source) -> bool:
    """With a choice of columns, it is read as any other table."""
    if source.chosen or not records.is_parquet(source):
        return False
    names = set(next(records.parquet_batches(source)).schema.names)
    return {"description", "text_unit_ids"} <= names and bool(
        names & {"title", "name"} or {"source", "target"} <= names
    )


def read_relationships(source: Source) -> tuple[list[Fact], list[Entity]]:
    facts: list[Fact] = []
    described: dict[str, str | None] = {}
    for at, row in _rows(source):
        if "source" not in row:
            raise source.error(
                "this is GraphRAG's table of entities", "Give --kg relationships.parquet, or its folder."
            )
        head, tail = cell_text(row["source"]), cell_text(row["target"])
        if not (head and tail):
            source.note("skipped rows with an empty source or target", at)
            continue
        facts.append((head, next(filter(None, (cell_text(row.get(name)) for name in _TYPED)), RELATION), tail))
        for title in (head, tail):
            described[title] = described.get(title) or _as_written(title, row)
    if untyped := sum(relation == RELATION for _, relation, _ in facts):
        log.warning("%s: edges that have no type, and became %s: %d", source.path, RELATION, untyped)
    return facts, [(title, _names(title, written), []) for title, written in described.items()]


def read_entities(source: Source) -> list[Entity]:
    """Edges name an entity by its title, so that is its id."""
    entities = []
    for at, row in _rows(source):
        if "source" in row and "target" in row:
            raise source.error("this is GraphRAG's table of relationships", "Give it as --kg.")
        if title := cell_text(row.get("title", row.get("name"))):
            kind = cell_text(row.get("type")).strip('"').lower()
            entities.append((title, _names(title, _as_written(title, row)), ["location" if kind == "geo" else kind]))
        else:
            source.note("skipped rows with an empty title", at)
    return entities


def _rows(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    wanted = {"source", "target", "title", "name", "description", *_TYPED}
    batches = records.parquet_batches(source)
    return records.batch_records(
        each.select([name for name in each.schema.names if name in wanted]) for each in batches
    )


def _as_written(title: str, row: dict[str, Any]) -> str | None:
    """Titles are in capitals. A description mostly has the name as the text does, unless it repeats the title."""
    name, description = title.strip('"'), cell_text(row["description"])
    if not name.isupper():
        return name
    if name.casefold() not in description.casefold():
        return None
    found = re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", description, re.IGNORECASE)
    return next(
        (each for each in found if each != name), name if found and " " not in name and len(name) <= 5 else None
    )


def _names(title: str, written: str | None) -> list[str]:
    name = title.strip('"')
    if written:
        return [written]
    capitalised = " ".join(
        word.lower() if word in ("OF", "THE", "AND", "FOR") else word.title() for word in name.split()
    )
    return [name] if len(name) <= 3 else [capitalised[0].upper() + capitalised[1:], name]
