"""The knowledge graph and the table of its entities."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import ENTITIES, TRIPLES, PathArg, codes
from tailrex.formats import records
from tailrex.formats.cells import ID_FIRST, split_cell, texts_in, unescaped
from tailrex.formats.choosing import HEAD, TAIL, settle_ends, settle_label, settle_relation
from tailrex.formats.clean import read_clean
from tailrex.formats.columns import Layout, read_rows
from tailrex.formats.graphs import graphrag, obo, rdf
from tailrex.formats.graphs.statements import Entity, Fact, is_rdf
from tailrex.formats.grids import NO_BREAK, cell_text
from tailrex.formats.source import Source
from tailrex.progress import log
from tailrex.urls import locate

RELATION = "relationid relation predicate relationship property rel pred relationtype edge label type r p 关系"
TRIPLE_COLUMNS = Layout(
    {"head": HEAD, "relation": RELATION, "tail": TAIL},
    required=tuple(TRIPLES.names),
    bare=tuple(TRIPLES.names),
    rules=(settle_ends, settle_relation),
    option="--kg",
)
DECIDED_COLUMNS = replace(
    TRIPLE_COLUMNS,
    names=TRIPLE_COLUMNS.names | {"decision": "decision accepted accept verdict", "head_name": "", "tail_name": ""},
    several=tuple(TRIPLES.names),
)
IS_ACCEPTED = dict.fromkeys(("accept", "accepted", "yes", "y", "true", "1", "1.0"), True)
IS_ACCEPTED |= dict.fromkeys(("reject", "rejected", "no", "n", "false", "0", "0.0"), False)

_NAME = "name entityname label itemlabel title entity 名称 text mention term"
ENTITY_COLUMNS = Layout(
    {
        "id": f"id entityid qid mid identifier uri iri entity item key {_NAME}",
        "name": _NAME,
        "aliases": "aliases alias synonyms altlabels altlabel alternativenames othernames aka 别名",
        "types": "types type entitytypes entitytype classes class categories category 类型",
        "mentions": "mentions",
    },
    required=("id",),
    bare=("id", "name"),
    several=("name", "aliases", "types"),
    rules=(settle_label,),
    option="--entities",
)


def read_graph(kg: PathArg | None, entities: PathArg | None, *, values: bool = False) -> tuple[pa.Table, pa.Table]:
    """Distinct `TRIPLES` and their `ENTITIES`. Without a file of entities the graph names its own.

    A path such as `graph.ttl@de` picks the language of RDF labels. That of `kg` serves `entities` too.
    With `values`, the dates of an RDF file are ends of facts, and `entities` need not list a date.
    """
    source, language = (None, None) if kg is None else _open(kg)
    rows, named = (TRIPLES.empty_table(), []) if source is None else _read_triples(source, language, values)
    triples, ids = _distinct_facts(rows)
    if source and len(triples) < len(rows):
        log.info("%s: merged repeated facts: %d", source.path, len(rows) - len(triples))
    table = None if entities is None else read_entities(entities, language)
    if table is None or (kg is not None and table["name"].null_count == len(table)):  # none, or types alone
        has_name = {entity for entity, _, _ in named}
        own = _entity_table(chain(named, ((each, [each], []) for each in ids.to_pylist() if each not in has_name)))
        if table is None:
            return triples, own
        table = table.set_column(1, "name", own["name"].take(pc.index_in(table["id"], own["id"])))
    missing = ids.filter(pc.invert(pc.is_in(ids, table["id"])))
    if values:
        missing = missing.filter(pc.invert(pc.match_substring_regex(missing, r"^-?\d{4}(-\d\d){0,2}$")))
    if len(missing):
        message = "%s: lacks %d of the graph's %d entities, such as %r; they cannot be found in text"
        log.warning(message, entities and locate(entities), len(missing), len(ids), missing[0].as_py())
    return triples, table


def read_entities(path: PathArg, language: str | None = None) -> pa.Table:
    """`ENTITIES` from a table, RDF, OBO or a JSON object of id to types. Rows that share an id are merged."""
    source, own_language = _open(path)
    if is_rdf(source):
        table = _entity_table(rdf.read_rdf(source, own_language or language)[1])
    elif obo.is_obo(source):
        table = _entity_table(obo.read_obo(source)[1])
    elif graphrag.is_table(source):
        table = _entity_table(graphrag.read_entities(source))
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
    if language and not is_rdf(source):
        raise source.error("only an RDF file has labels in several languages", f"Leave out @{language}.")
    return source, language


def _read_triples(source: Source, language: str | None, values: bool = False) -> tuple[pa.Table, list[Entity]]:
    if source.path.is_dir() and (tables := graphrag.tables_in(source)):
        rows, named = _read_triples(tables[0], None)
        if tables[1] is not None:
            named = [*graphrag.read_entities(tables[1]), *named]
            tables[1].report()
    elif is_rdf(source):
        rows, named = _as_table(*rdf.read_rdf(source, language, values))
    elif obo.is_obo(source):
        rows, named = _as_table(*obo.read_obo(source))
    elif graphrag.is_table(source):
        rows, named = _as_table(*graphrag.read_relationships(source))
    elif (rows := read_clean(source, TRIPLE_COLUMNS)) is not None:
        named = []
    else:
        rows, named = _read_table(source)
        rows = _without_header(source, rows) if source.assumed_order and len(rows) else rows
    source.report()
    return rows, named


def _without_header(source: Source, rows: pa.Table) -> pa.Table:
    """Rows whose columns were taken by position. The first may still be a header, with names of the user's own."""
    first = list(rows[:1].to_pylist()[0].values())
    headed = ENTITY_COLUMNS.find(first)
    if "name" in headed and len(set(headed.values())) > 1:
        remedy = "Give it as --entities. If it does hold facts, add a first row of head, relation and tail."
        raise source.error("its first row looks like the header of a table of entities", remedy)
    is_relation = [cell.casefold() in ("relation", "relationship", "predicate") for cell in first]
    if is_relation[1] and len(rows.filter(pc.field("relation") == first[1])) == 1:
        source.note("skipped a first row that looks like a header", 1)
        return rows[1:]
    if is_relation[0] or is_relation[2]:
        remedy = f"Choose them after the path, as in {TRIPLE_COLUMNS.example(source, 'head', 'HEADER,tail=HEADER')}."
        raise source.error("its header names the relation, but not the head and the tail", remedy)
    if len(rows["relation"].unique()) > 4 * len(rows["tail"].unique()):
        cause = "it has no header, and its third column looks like the relation, where the second was expected"
        raise source.error(cause, "Add a first row that names the columns head, tail and relation in their order.")
    return rows


def _as_table(facts: list[Fact], named: list[Entity]) -> tuple[pa.Table, list[Entity]]:
    return pa.table([[fact[index] for fact in facts] for index in range(3)], schema=TRIPLES), named


def is_escaped(source: Source) -> bool:
    """Whether it is a sheet, as `export` writes one, where an id may have got an apostrophe."""
    return not (records.is_json(source) or records.is_parquet(source) or source.columns.get("head") == ":START_ID")


def _read_table(source: Source) -> tuple[pa.Table, list[Entity]]:
    """A list in a cell gives a fact for each item. Rejected rows are left out."""
    names: dict[tuple[str, str], None] = {}

    def items(cell: Any, name: str) -> list[str]:
        if isinstance(cell, str):
            ids, called = [cell], [name]
        else:
            ids, called = texts_in(cell, ID_FIRST), texts_in(cell)
            called = [name] if name and len(ids) == 1 else called
        ids = [plain(each) for each in ids]
        names.update(((entity, plain(text)), None) for entity, text in zip(ids, called, strict=False) if text)
        return ids

    def plain(text: str) -> str:
        is_export = text[0] == "'" and source.columns.keys() & {"decision", "head_name"} and is_escaped(source)
        return (unescaped(text) if is_export else text).replace(NO_BREAK, " ")

    def facts() -> Iterator[tuple[str, ...]]:
        for at, (head, relation, tail, decision, head_name, tail_name) in read_rows(source, DECIDED_COLUMNS):
            if not (decision or head_name or tail_name) and _is_plain(head, relation, tail):
                yield head, relation, tail
                continue
            word = unicodedata.normalize("NFKC", decision).casefold().rstrip(".")
            source.note("kept facts whose decision is neither accept nor reject", at, word not in ("", *IS_ACCEPTED))
            if IS_ACCEPTED.get(word) is False:
                source.note("skipped rejected facts", at)
                continue
            heads, tails = items(head, head_name), items(tail, tail_name)
            relations = [plain(each) for each in texts_in(relation, ID_FIRST)]
            if sum(len(each) > 1 for each in (heads, relations, tails)) > 1:
                raise source.error("several cells of this row hold lists", "Give each fact a row.", at)
            yield from product(heads, relations, tails)

    given, parts = facts(), [TRIPLES.empty_table()]
    while batch := list(islice(given, 1 << 12)):
        parts.append(pa.table(list(zip(*batch, strict=True)), schema=TRIPLES))
    return pa.concat_tables(parts).combine_chunks(), [(entity, [name], []) for entity, name in names]


def _is_plain(head: Any, relation: Any, tail: Any) -> bool:
    """Whether a row needs no care, as nearly all do."""
    text = f"{head}{relation}{tail}"
    return "'" not in text and "[" not in text and "{" not in text and NO_BREAK not in text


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
    for _, (entity, name, aliases, types, _) in read_rows(source, ENTITY_COLUMNS):
        # A comma can be part of a name, as in "Paris, Texas", but not of a type.
        names, kinds = [*texts_in(name), *split_cell(aliases, ";")], split_cell(types, ";,")
        if source.columns.get("types") == ":LABEL":  # Neo4j's, where `export` gives every node this one
            kinds = [kind for kind in kinds if kind != "Entity"]
        if "mentions" in source.columns:  # a table that `run` wrote, where a cell may have got an apostrophe
            entity, names, kinds = unescaped(entity), list(map(unescaped, names)), list(map(unescaped, kinds))
        entity, *names = (each.replace(NO_BREAK, " ") for each in (entity, *names))
        yield entity, names, [kind.replace(NO_BREAK, " ") for kind in kinds]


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
