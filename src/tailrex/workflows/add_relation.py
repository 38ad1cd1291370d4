"""Add a relation to a trained model, without training."""

from typing import Any

import pyarrow.compute as pc

from tailrex.corpus.labels import bags_joining
from tailrex.corpus.scan import scan_corpus
from tailrex.data.bags import Bags
from tailrex.data.entities import merged_entities
from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_graph
from tailrex.formats.relations import read_relations
from tailrex.progress import log
from tailrex.shards.workspace import workspace
from tailrex.workflows.load import load
from tailrex.workflows.model import Model
from tailrex.workflows.model_folder import model_output


def add_relation(
    model: PathArg | Model,
    name: str,
    out: PathArg | None = None,
    *,
    description: str = "",
    examples: object = None,
    relations: PathArg | None = None,
    kg: PathArg | None = None,
    corpus: PathArg | None = None,
    device: str = "auto",
    force: bool = False,
) -> Model:
    """`Model.add_relation`, saved to `out` if given.

    The example pairs are marked in the sentences of `examples`, or are the relation's facts in `kg`, with their
    sentences in `corpus`. `relations` is a table whose row for `name` says more about it.
    """
    if (kg is None) != (corpus is None) or (kg is not None and examples is not None):
        raise InputError("the example pairs are given in part, or twice", "Give --examples, or --kg with --corpus.")
    if out is not None:
        model_output(out, force)
    row = {"id": name} if relations is None else _row_of(name, relations)
    loaded = load(model, device)
    if kg is not None and corpus is not None:
        examples = _found(loaded, name, kg, corpus)
    widened = loaded.widened(row | {"description": description or row.get("description") or ""}, examples)
    if out is not None:
        widened.save(out, force=force)
    return widened


def _row_of(name: str, relations: PathArg) -> dict[str, Any]:
    if not (rows := read_relations(relations).filter(pc.field("id") == name).to_pylist()):
        raise InputError(f"it has no row with the id {name!r}", "Give the new relation's id as NAME.", file=relations)
    return rows[0]


def _found(model: Model, name: str, kg: PathArg, corpus: PathArg) -> Bags:
    triples, named = read_graph(kg, None)
    facts, entities = triples.filter(pc.field("relation") == name), merged_entities(model.entities, named)
    with workspace() as space:
        scan = scan_corpus(read_documents(corpus), entities, model.known_triples(), space=space, sample_bytes=0)
        found = bags_joining(facts, scan, space, model.preset.bag_sentences)
    if not len(found):
        cause = f"of its {len(facts)} facts of {name!r}, none joins two entities that share a sentence"
        raise InputError(cause, "Check the relation's name and the ids, or mark the pairs in --examples.", file=kg)
    log.info("example pairs that share a sentence: %d of %d", len(found), len(facts))
    return found
