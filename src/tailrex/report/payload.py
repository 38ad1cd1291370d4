"""The facts as the page holds them: by column, with each distinct text once."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data import ragged
from tailrex.data.tables import TRIPLES, PathArg, joined, positions
from tailrex.facts.contradictions import contradictions
from tailrex.formats import feedback
from tailrex.formats.cells import AT_RISK
from tailrex.formats.documents import corpus_files
from tailrex.formats.facts import FACTS, schema_with
from tailrex.formats.graph import IS_ACCEPTED

KNOWN_EACH = 30
"""The known facts that the page holds of an entity as head, and again as tail."""
MAX_KNOWN = MAX_ENTITIES = 50_000
DECISION_FILES = {
    "headers": {name: headers.split() for name, headers in feedback.COLUMNS.names.items()},
    "isAccepted": IS_ACCEPTED,
    "atRisk": AT_RISK.pattern.replace(r"\Z", "$"),
}
"""So that the page reads a table of decisions as `--feedback` does."""


def fact_columns(facts: pa.Table, entities: pa.Table, known: pa.Table) -> dict[str, Any]:
    """`FACTS`, with the types of both entities, and the known values that each fact contradicts."""
    columns = {name: joined(facts[name]) for name in FACTS.names}
    ids, names, types = (joined(entities[name]) for name in ("id", "name", "types"))
    for side, rival in contradictions(facts, known).items():
        given, found = types.take(pc.index_in(columns[side], ids)), joined(facts[f"{side}_type"])
        alone = pa.ListArray.from_arrays(ragged.offsets_of(np.asarray(found.is_valid())), found.drop_null())
        columns[f"{side}_types"] = pc.if_else(pc.greater(given.value_lengths().fill_null(0), 0), given, alone)
        name = pc.coalesce(names.take(pc.index_in(rival.field("id"), ids)), rival.field("id"))
        columns[f"known_{side}"] = pa.StructArray.from_arrays(
            [name, rival.field("count"), rival.field("share")], ["name", "count", "share"]
        )
    return {name: _packed(column) for name, column in columns.items()}


def graph_columns(facts: pa.Table, entities: pa.Table, known: pa.Table) -> dict[str, Any]:
    """Some `known` facts of the listed entities, best listed first, and `entities` to name their ends or to choose."""
    ends = joined(facts["head"], facts["tail"])
    listed = ends.take(np.arange(len(ends)).reshape(2, -1).T.ravel()).unique()
    rows, ranks = [], []
    for side in ("head", "tail"):
        rank = positions(known[side], listed)
        order = np.flatnonzero(rank >= 0)[np.argsort(rank[rank >= 0], kind="stable")]
        sizes = np.bincount(rank[order], minlength=len(listed))
        rows.append(order[ragged.ranges(ragged.offsets_of(sizes)[:-1], sizes.clip(max=KNOWN_EACH))[0]])
        ranks.append(rank[rows[-1]])
    best = np.concatenate(rows)[np.argsort(np.concatenate(ranks), kind="stable")]
    near = known.select(TRIPLES.names).take(pa.array(best).unique()[:MAX_KNOWN])
    others = entities.select(["id", "name"]).filter(positions(entities["id"], listed) < 0)
    is_near = positions(others["id"], joined(near["head"], near["tail"])) >= 0
    others = others.take(np.argsort(~is_near, kind="stable")[:MAX_ENTITIES])
    tables = {"known": near, "entities": others}
    return {key: {name: _packed(joined(table[name])) for name in table.column_names} for key, table in tables.items()}


def with_every_column(facts: pa.Table) -> pa.Table:
    """`FACTS` and the types that the reader found, null where a model gives no such column."""
    found = [pa.field(f"{side}_type", pa.string()) for side in ("head", "tail")]
    schema = pa.schema([*schema_with(facts["evidence"].type.value_type), *found])
    given = {name: facts[name] if name in facts.column_names else pa.nulls(len(facts)) for name in schema.names}
    return pa.table(given).cast(schema)


def document_links(facts: pa.Table, corpus: PathArg, folder: PathArg) -> list[tuple[str, str]]:
    """Each document with the address of its file, as seen from `folder`. The page links web addresses itself."""
    files = {name: file for name, file in corpus_files(corpus).items() if isinstance(file, Path)}
    documents = pc.struct_field(pc.list_flatten(facts["evidence"]), "document").unique().drop_null().to_pylist()
    found = {document: file for document in documents if (file := _file_of(document, files))}
    addresses = {file: _address(file, Path(folder)) for file in set(found.values())}
    return [(document, addresses[file]) for document, file in found.items()]


def _file_of(document: str, files: Mapping[str, Path]) -> Path | None:
    """A document is named by its file, by `file:line`, or by an id of its own that does not tell the file."""
    only = next(iter(files.values())) if len(files) == 1 else None
    return files.get(document) or files.get(document.rpartition(":")[0]) or only


def _address(file: Path, folder: Path) -> str:
    """Relative, so that it shows no home folder and survives a move of both."""
    file, folder = Path(os.path.abspath(file)), Path(os.path.abspath(folder))  # noqa: PTH100
    if file.drive != folder.drive:
        return file.as_uri()
    return "./" + quote(os.fsencode(Path(os.path.relpath(file, folder)).as_posix()))


def _packed(column: pa.Array) -> Any:
    """What `columns.js` reads. A null list is empty, and a null struct has null fields."""
    if column.null_count == len(column):
        return None
    if pa.types.is_struct(column.type):
        return {"fields": dict(zip((field.name for field in column.type), map(_packed, column.flatten()), strict=True))}
    if pa.types.is_list(column.type):
        return {"sizes": column.value_lengths().fill_null(0).to_pylist(), "items": _packed(column.flatten())}
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        coded = column.dictionary_encode(null_encoding="encode")
        return {"texts": coded.dictionary.to_pylist(), "codes": coded.indices.to_pylist()}
    if pa.types.is_floating(column.type):  # five significant digits, since priorities may be tiny
        finite = pc.if_else(pc.is_finite(column), column, None).to_pylist()
        return {"numbers": [number and float(f"{number:.5g}") for number in finite]}
    return {"numbers": column.to_pylist()}
