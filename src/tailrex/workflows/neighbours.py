"""The relations and the known pairs that lie nearest to a pair: PA-TRP's Tables 5 and 6."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.documents import Document, Entity, Mention
from tailrex.data.ragged import Array
from tailrex.data.tables import positions
from tailrex.embeddings.knowledge import Knowledge
from tailrex.embeddings.prototypes import mutual_relations, prototypes
from tailrex.errors import InputError
from tailrex.readers.document.reader import DocumentReader
from tailrex.workflows.model import Neighbours

_MOST_PAIRS = 1000
"""Of the known ones, that a reader compares."""


def by_entity_vectors(knowledge: Knowledge, head: str, tail: str, top_k: int) -> Neighbours:
    if (vectors := knowledge.arrays.get("entity_vectors")) is None:
        raise InputError("this model has no entity vectors", "Train pa-trp with --corpus or --cooccurrence.")
    pair = np.array([_number(name, knowledge, vectors) for name in (head, tail)])
    _require_two(*pair)
    offset = mutual_relations(vectors, pair[None])[0]
    facts = knowledge.arrays["facts"]
    facts = facts[~np.isin(facts[:, [0, 2]], pair).all(axis=1)]
    to_relations = prototypes(vectors, facts, knowledge.tree)[knowledge.tree.ancestors[-1, 1:]] @ offset

    pairs, pair_of_fact = np.unique(facts[:, [0, 2]], axis=0, return_inverse=True)
    to_pairs = mutual_relations(vectors, pairs) @ offset
    nearest = _highest(to_pairs, top_k)
    heads, tails = (knowledge.entities.take(side - 1) for side in pairs[nearest].T)
    held = [[knowledge.relations[r] for r in facts[pair_of_fact == row, 1]] for row in nearest]
    return Neighbours(
        _relation_table(knowledge.relations[1:], to_relations, knowledge.support, top_k),
        _pair_table(heads, tails, held, to_pairs[nearest]),
    )


def by_reader(
    reader: DocumentReader,
    entities: pa.Table,
    known: pa.Table,
    support: Mapping[str, int],
    names: list[str],
    top_k: int,
) -> Neighbours:
    """By what the reader makes of two names that stand side by side. They need not be among the `entities`."""
    rows = [_row(name, entities) for name in names]
    pair = [
        Entity(name, name) if row is None else _entities(entities[row : row + 1])[0]
        for name, row in zip(names, rows, strict=True)
    ]
    _require_two(*pair)
    ends, ids = pa.array([entity.id for entity in pair]), entities["id"].combine_chunks()
    head, tail = pc.field("head"), pc.field("tail")
    known = known.filter(head.isin(ids) & tail.isin(ids) & ~(head.isin(ends) & tail.isin(ends)))
    others = known.group_by(["head", "tail"], use_threads=False).aggregate([("relation", "distinct")])
    others = others.take(np.arange(0, len(others), len(others) // _MOST_PAIRS + 1))
    heads, tails = (entities.take(positions(others[side], ids)) for side in ("head", "tail"))
    documents = [_side_by_side(*pair), *map(_side_by_side, _entities(heads), _entities(tails))]
    vectors = _unit(reader.embed_pairs(documents))
    to_pairs = vectors[1:] @ vectors[0]
    nearest = _highest(to_pairs, top_k)
    to_relations = _unit(reader.vectors[:, :-1].detach().cpu().numpy()) @ vectors[0]
    held = others["relation_distinct"].take(nearest).to_pylist()
    return Neighbours(
        _relation_table([relation.id for relation in reader.relations], to_relations, support, top_k),
        _pair_table(heads.take(nearest), tails.take(nearest), held, to_pairs[nearest]),
    )


def _entities(table: pa.Table) -> list[Entity]:
    return [Entity(row["id"], row["name"] or row["id"], tuple(row["types"] or ())) for row in table.to_pylist()]


def _side_by_side(head: Entity, tail: Entity) -> Document:
    text = f"{head.name}, {tail.name}"
    mentions = [Mention(0, 0, len(head.name)), Mention(1, len(text) - len(tail.name), len(text))]
    return Document("", text, [(0, len(text))], [head, tail], mentions)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def _highest(cosines: Array, count: int) -> Array:
    return np.argsort(-cosines, kind="stable")[:count]


def _relation_table(relations: list[str], cosines: Array, support: Mapping[str, int], top_k: int) -> pa.Table:
    names = [relations[index] for index in _highest(cosines, top_k)]
    rows = [support.get(name, 0) for name in names]
    return pa.table({"relation": names, "training_rows": rows, "cosine": cosines[_highest(cosines, top_k)]})


def _pair_table(heads: pa.Table, tails: pa.Table, relations: list[list[str]], cosines: Array) -> pa.Table:
    ends = {"head": heads["id"], "tail": tails["id"], "head_name": heads["name"], "tail_name": tails["name"]}
    return pa.table(ends | {"relations": relations, "cosine": cosines})


def _require_two(head: object, tail: object) -> None:
    if head == tail:
        raise InputError("the head and the tail are one entity", "Give two.")


def _number(name: str, knowledge: Knowledge, vectors: Array) -> int:
    if (row := _row(name, knowledge.entities)) is None:
        raise InputError(f"the model knows no entity {name!r}", "Give an id or a name from its entities.")
    if not vectors[row + 1].any():
        raise InputError(
            f"{name!r} has no vector", "It occurs with no other entity in the model's corpus; try another."
        )
    return row + 1


def _row(name: str, entities: pa.Table) -> int | None:
    """By id, or else by name."""
    if not name.strip():
        raise InputError("an entity has no name", "Give a head and a tail.")
    for matches in (pc.equal(entities["id"], name), pc.equal(pc.utf8_lower(entities["name"]), pc.utf8_lower(name))):
        rows = np.flatnonzero(matches.fill_null(False))
        if len(rows) > 1:
            ids = ", ".join(entities["id"].take(rows[:10]).to_pylist())
            raise InputError(f"{name!r} names several entities", f"Give one id of {ids}.")
        if len(rows):
            return int(rows[0])
    return None
