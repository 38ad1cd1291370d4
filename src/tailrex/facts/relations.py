"""The relations that a reader is to look for: as the user describes them, and else as the graph shows them."""

from collections import Counter
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.documents import KINDS, VALUE_KINDS, Relation
from tailrex.data.tables import NA, RELATIONS, positions
from tailrex.data.tree import name_parts
from tailrex.errors import InputError
from tailrex.formats.relations import example_document

_FEWEST_FACTS = 20
"""With fewer, the graph says too little of a relation's types and symmetry."""
_NEARLY_ALL = 0.9
_MOST_FACTS = 200_000
"""Reverses are looked up for an even sample of this many."""


def relations_of(listed: pa.Table, triples: pa.Table, entities: pa.Table) -> list[Relation]:
    """Those `listed`, or else all of the graph's."""
    counts = {row["values"]: row["counts"] for row in triples["relation"].value_counts().to_pylist()}
    if not len(listed):
        listed = pa.Table.from_pylist([{"id": name} for name in sorted(counts.keys() - {NA})], RELATIONS)
    ample = triples.filter(pc.field("relation").isin(_strings(r for r in counts if counts[r] >= _FEWEST_FACTS)))
    heads, tails = (_types_of(ample, side, entities) for side in ("head", "tail"))
    reverses, nodes = _reverses(ample), set(listed["parent"].to_pylist()) - counts.keys()
    return [
        Relation(
            id=(name := row["id"]),
            name=row["name"] or "",
            description=row["description"] or "",
            parent=row["parent"] or "/".join(name_parts(name)[:-1][:2]),
            head_types=tuple(row["head_types"] or heads.get(name, ())),
            tail_types=tuple(row["tail_types"] or tails.get(name, ())),
            symmetric=reverses.get(name) == name if row["symmetric"] is None else row["symmetric"],
            inverse=row["inverse"] or (other if (other := reverses.get(name, name)) != name else ""),
            examples=tuple(filter(None, map(example_document, row["examples"] or ()))),
        )
        for row in listed.to_pylist()
        if row["id"] not in nodes
    ]


def types_in(lists: Iterable[pa.Array | pa.ChunkedArray]) -> set[str]:
    return {name for column in lists for name in pc.list_flatten(column).unique().to_pylist()}


def require_types(listed: pa.Table, present: Collection[str]) -> None:
    """Refuse a type that `listed` asks for and no entity has, since its relation could never be found."""
    for row in listed.to_pylist():
        for name in (*(row["head_types"] or ()), *(row["tail_types"] or ())):
            if name not in present and name not in VALUE_KINDS:
                known = ", ".join([*sorted({*present} - {*VALUE_KINDS})[:20], *VALUE_KINDS])
                raise InputError(
                    f"the relation {row['id']!r} asks for the type {name!r}, which no entity has",
                    f"Give --entities a column of types, or correct --relations. The types are: {known}.",
                )


def _types_of(triples: pa.Table, side: str, entities: pa.Table) -> dict[str, list[str]]:
    """For each relation that nearly always has typed entities on this side, every type that they have."""
    types = entities["types"].take(pa.array(rows := positions(triples[side], entities["id"]), mask=rows < 0))
    types = types.combine_chunks()
    typed = pa.table({"relation": triples["relation"], "typed": pc.greater(types.value_lengths().fill_null(0), 0)})
    shares = typed.group_by("relation").aggregate([("typed", "mean")]).to_pylist()
    seen = pa.table({"relation": triples["relation"].take(types.value_parent_indices()), "type": types.flatten()})
    distinct = seen.group_by("relation").aggregate([("type", "distinct")]).to_pydict()
    by_relation = dict(zip(distinct["relation"], distinct["type_distinct"], strict=True))
    # An entity that is found in the text has one of the tagger's kinds, of which this graph may say nothing.
    unused = {*KINDS} - {*VALUE_KINDS} - types_in([entities["types"]])
    return {
        row["relation"]: sorted({*by_relation[row["relation"]], *unused})
        for row in shares
        if row["typed_mean"] >= _NEARLY_ALL
    }


def _reverses(triples: pa.Table) -> dict[str, str]:
    """The relation that holds the other way round for nearly all facts of another, and the other for its."""
    sample = triples.take(pa.array(range(0, len(triples), len(triples) // _MOST_FACTS + 1), pa.int64()))
    turned = sample.rename_columns({"head": "tail", "relation": "turned", "tail": "head"})
    both = triples.join(turned, ["head", "tail"], join_type="inner").group_by(["turned", "relation"])
    counts = Counter(sample["relation"].to_pylist())
    implied = {
        (row["turned"], row["relation"])
        for row in both.aggregate([([], "count_all")]).to_pylist()
        if row["count_all"] >= _NEARLY_ALL * counts[row["turned"]]
    }
    # A symmetric relation comes last, and so stands.
    return dict(
        sorted((pair for pair in implied if pair[::-1] in implied), key=lambda pair: (len(set(pair)) < 2, pair))
    )


def _strings(names: Iterable[str]) -> pa.Array:
    return pa.array(list(names), pa.string())
