"""The knowledge graph and the table of its entities."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import ENTITIES, TRIPLES, PathArg, codes
from tailrex.formats import rdf, records
from tailrex.formats.clean import read_clean
from tailrex.formats.columns import Layout, read_columns, read_rows
from tailrex.formats.grids import NO_BREAK, cell_text, split_cell
from tailrex.formats.rdf import Entity
from tailrex.formats.source import Source
from tailrex.progress import log
from tailrex.urls import locate

HEAD = "headid subjectid sourceid startid head subject source from headentity entity1 subj src headname e1 h s 头实体"
TAIL = "tailid objectid targetid endid tail object target to tailentity entity2 obj dst tailname e2 t o 尾实体"
RELATION = "relationid relation predicate relationship property rel pred relationtype edge label type r p 关系"
TRIPLE_COLUMNS = Layout({"head": HEAD, "relation": RELATION, "tail": TAIL}, tuple(TRIPLES.names), tuple(TRIPLES.names))

_NAME = "name entityname label title entity 名称"
ENTITY_COLUMNS = Layout(
    {
        "id": f"id entityid qid mid identifier uri iri entity item key {_NAME}",
        "name": _NAME,
        "aliases": "aliases alias synonyms altlabels altlabel alternativenames othernames aka 别名",
        "types": "types type entitytypes entitytype classes class categories category 类型",
    },
    required=("id",),
    bare=("id", "name"),
)


def read_graph(kg: PathArg | None, entities: PathArg | None) -> tuple[pa.Table, pa.Table]:
    """Distinct `TRIPLES` and their `ENTITIES`. Without a file of entities the graph names its own.

    A path such as `graph.ttl@de` picks the language of RDF labels. That of `kg` serves `entities` too.
    """
    source, language = (None, None) if kg is None else _open(kg)
    rows, named = (TRIPLES.empty_table(), []) if source is None else _read_triples(source, language)
    triples, ids = _distinct_facts(rows)
    if source and len(triples) < len(rows):
        log.info("%s: merged repeated facts: %d", source.path, len(rows) - len(triples))
    table = None if entities is None else read_entities(entities, language)
    if table is None or (kg is not None and table["name"].null_count == len(table)):  # none, or types alone
        own = _entity_table(named or ((entity, [entity], []) for entity in ids.to_pylist()))
        if table is None:
            return triples, own
        table = table.set_column(1, "name", own["name"].take(pc.index_in(table["id"], own["id"])))
    missing = ids.filter(pc.invert(pc.is_in(ids, table["id"])))
    if len(missing):
        message = "%s: lacks %d of the graph's %d entities, such as %r; they cannot be found in text"
        log.warning(message, entities and locate(entities), len(missing), len(ids), missing[0].as_py())
    return triples, table


def read_entities(path: PathArg, language: str | None = None) -> pa.Table:
    """`ENTITIES` from a table, RDF or a JSON object of id to types. Rows that share an id are merged."""
    source, own_language = _open(path)
    if rdf.is_rdf(source):
        table = _entity_table(rdf.read_rdf(source, own_language or language)[1])
    else:
        table = _entity_table(_typed_ids(source) or _entity_rows(source))
    source.report()
    return table


def split_language(path: PathArg) -> tuple[PathArg, str | None]:
    """The file and the language of `graph.ttl@de`. A file that really has such a name stays whole."""
    tagged = re.fullmatch(r"(.+)@([A-Za-z]{2,3}(?:-\w+)*)", str(path))
    return (tagged[1], tagged[2]) if tagged and not Path(path).exists() else (path, None)


def _open(path: PathArg) -> tuple[Source, str | None]:
    file, language = split_language(path)
    source = Source(file)
    if language and not rdf.is_rdf(source):
        raise source.error("only an RDF file has labels in several languages", f"Leave out @{language}.")
    return source, language


def _read_triples(source: Source, language: str | None) -> tuple[pa.Table, list[Entity]]:
    if rdf.is_rdf(source):
        facts, named = rdf.read_rdf(source, language)
        rows = pa.table([[fact[index] for fact in facts] for index in range(3)], schema=TRIPLES)
    elif (rows := read_clean(source, TRIPLE_COLUMNS)) is not None:
        named = []
    else:
        columns = read_columns(source, TRIPLE_COLUMNS).select(TRIPLES.names).columns
        rows, named = pa.table([pc.replace_substring(each, NO_BREAK, " ") for each in columns], schema=TRIPLES), []
        headed = ENTITY_COLUMNS.find(cell for row in rows[:1].to_pylist() for cell in row.values())
        if source.assumed_order and "name" in headed and len(set(headed.values())) > 1:
            remedy = "Give it as --entities. If it does hold facts, add a first row of head, relation and tail."
            raise source.error("its first row looks like the header of a table of entities", remedy)
        if source.assumed_order and len(rows["relation"].unique()) > 4 * len(rows["tail"].unique()):
            cause = "it has no header, and its third column looks like the relation, where the second was expected"
            raise source.error(cause, "Add a first row that names the columns head, tail and relation in their order.")
    source.report()
    return rows, named


def _distinct_facts(rows: pa.Table) -> tuple[pa.Table, pa.Array]:
    """Each fact's first row, and the ids of their entities."""
    ends, ids = codes(pa.chunked_array([*rows["head"].chunks, *rows["tail"].chunks], pa.string()))
    relation, relations = codes(rows["relation"])
    keys = np.ravel_multi_index((*ends.reshape(2, -1), relation), (len(ids) + 1, len(ids) + 1, len(relations) + 1))
    first = np.zeros(len(rows), bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return rows if first.all() else rows.filter(first), ids


def _typed_ids(source: Source) -> list[Entity]:
    pairs = records.json_object(source)
    if not all(isinstance(types, list) for _, types in pairs):
        return []
    return [(cell_text(entity), [], [cell_text(name) for name in types]) for entity, types in pairs]


def _entity_rows(source: Source) -> Iterator[Entity]:
    for _, row in read_rows(source, ENTITY_COLUMNS):
        entity, name, aliases, types = (cell.replace(NO_BREAK, " ") for cell in row)
        # A comma can be part of a name, as in "Paris, Texas", but not of a type.
        yield entity, [name, *split_cell(aliases, ";")], split_cell(types, ";,")


def _entity_table(entities: Iterable[Entity]) -> pa.Table:
    names: dict[str, list[str]] = {}
    types: dict[str, list[str]] = {}
    for entity, more_names, more_types in entities:
        names.setdefault(entity, []).extend(more_names)
        types.setdefault(entity, []).extend(more_types)
    known = [_distinct(each) for each in names.values()]
    main, aliases = [each[0] if each else None for each in known], [each[1:] for each in known]
    return pa.table([list(names), main, aliases, [_distinct(each) for each in types.values()]], schema=ENTITIES)


def _distinct(items: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, items)))
