"""Read what a model is trained from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.corpus.scan import scan_corpus
from tailrex.data.bags import Bags
from tailrex.data.entities import entities_of, merged_entities
from tailrex.data.splits import joins, split_by_pair
from tailrex.data.tables import PAIRS, RELATIONS, PathArg
from tailrex.errors import InputError
from tailrex.formats.cooccurrence import read_cooccurrence
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_graph
from tailrex.formats.labelled import read_bags
from tailrex.formats.labels import require_known_labels
from tailrex.formats.relations import read_relations
from tailrex.progress import log
from tailrex.training.materials import Materials
from tailrex.urls import locate

VALID_SHARE = 0.1


@dataclass(frozen=True)
class SideInputs:
    """Files that a model may use besides its labelled sentences."""

    kg: PathArg | None = None
    entities: PathArg | None = None
    relations: PathArg | None = None
    corpus: PathArg | None = None
    """Raw text: for word vectors, and for co-occurrence counts unless those are given."""
    cooccurrence: PathArg | None = None
    word_vectors: PathArg | None = None
    relation_vectors: PathArg | None = None


def read_materials(
    train: Any, valid: Any, sides: SideInputs, seed: int, valid_share: float = VALID_SHARE, test: Bags | None = None
) -> Materials:
    """`train` and `valid` are files, frames or `Bags`. The pairs of `test` are kept out of the side inputs."""
    if not 0 <= valid_share < 1:
        raise InputError(f"the validation share is {valid_share}", "Give a number from 0 up to 1.")
    triples, entities = read_graph(sides.kg, sides.entities)
    for path, table in ((sides.kg, triples), (sides.entities, entities)):
        if path is not None and not len(table):
            raise InputError("this file has no rows", "Export it again, or leave it out.", file=path)
    relations = RELATIONS.empty_table() if sides.relations is None else read_relations(sides.relations)
    cooccurrence = None if sides.cooccurrence is None else read_cooccurrence(sides.cooccurrence)
    training = _labelled(train, relations)
    if not len(training.facts):
        cause = f"none of its {len(training)} pairs has a relation other than NA"
        raise InputError(cause, "Training needs at least one fact.", file=_path(train))
    if valid is None:
        training, validation = split_by_pair(training, [valid_share], seed)
        log.info("pairs split off for validation: %d", len(validation))
    else:
        validation = _labelled(valid, relations)
        if (shared := joins(validation.pairs, training.pairs)).any():
            log.warning("validation pairs left out, as training has them too: %d of %d", shared.sum(), len(shared))
            validation = validation.select(np.flatnonzero(~shared))

    held_out = PAIRS.empty_table() if test is None else test.pairs
    entities = merged_entities(entities, *map(entities_of, (training.pairs, validation.pairs, held_out)))
    materials = Materials(
        training,
        validation,
        held_out,
        triples,
        entities,
        relations,
        None,
        cooccurrence,
        sides.word_vectors,
        sides.relation_vectors,
        closed=sides.entities is not None,
    )
    if sides.corpus is None:
        return materials
    scan = scan_corpus(read_documents(sides.corpus), entities)
    return replace(
        materials, corpus=scan.sentences, cooccurrence=scan.cooccurrence() if cooccurrence is None else cooccurrence
    )


def _labelled(data: Any, relations: pa.Table) -> Bags:
    bags = read_bags(data)
    if len(relations):
        require_known_labels(bags.support, relations["id"].to_pylist(), _path(data))
    return bags


def _path(data: Any) -> PathArg | None:
    return locate(data) if isinstance(data, str) or hasattr(data, "__fspath__") else None
