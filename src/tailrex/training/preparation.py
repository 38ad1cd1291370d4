"""Gather everything that is fixed before training. No held-out fact reaches any of it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.text import Text
from tailrex.corpus.words import Usage
from tailrex.data.entities import entities_of, merged_entities
from tailrex.data.ragged import Array
from tailrex.data.splits import joins
from tailrex.data.tables import NA, joined
from tailrex.data.tree import RelationTree, name_parts
from tailrex.embeddings.induction import induce_tree
from tailrex.embeddings.knowledge import Knowledge, coarse_type
from tailrex.embeddings.vocabulary import Vocabulary
from tailrex.errors import InputError
from tailrex.progress import Stopwatch, log
from tailrex.systems.settings import TREE_AGGREGATORS, Preset
from tailrex.training import side_inputs
from tailrex.training.materials import Materials

_USAGE_SENTENCES = 1 << 16


def prepare(materials: Materials, preset: Preset, seed: int, watch: Stopwatch) -> tuple[Knowledge, Array | None]:
    """The model's knowledge, and the word vectors that its encoder starts from."""
    require_side_inputs(materials, preset)
    knowledge, usable = _numbered(materials, preset), _usable_triples(materials)
    arrays, graph = knowledge.arrays, knowledge.number_facts(usable, materials.train.triples())
    arrays |= _given_arrays(materials, knowledge, preset)
    read_text: Callable[[], side_inputs.NumberedText] = partial(side_inputs.numbered_text, materials, preset)
    if len(usable) and {"profiles", "paths", "transe", "peers"} & set(preset.clues):
        with watch.stage("graph"), ThreadPoolExecutor(1) as pool:  # the graph leaves a core idle for the text
            read_text = pool.submit(read_text).result
            arrays |= {"graph": graph} | side_inputs.graph_clues(materials, knowledge, graph, preset, seed)
    with watch.stage("word vectors"):
        knowledge.vocabulary, word_vectors = side_inputs.word_vectors(materials, read_text(), preset, seed)
    if preset.uses_entity_vectors and materials.cooccurrence is not None:
        with watch.stage("entity vectors"):
            arrays["entity_vectors"] = side_inputs.entity_vectors(materials, knowledge, preset, seed)
    if preset.needs_relation_vectors:
        with watch.stage("relation vectors"):
            arrays["relation_vectors"] = side_inputs.relation_vectors(materials, knowledge, graph, preset, seed)
    if preset.aggregator in TREE_AGGREGATORS:
        knowledge.tree = _attention_tree(materials, knowledge, preset)
    pa.default_memory_pool().release_unused()  # for PyTorch to use
    return knowledge, word_vectors


def require_side_inputs(materials: Materials, preset: Preset) -> None:
    if preset.needs_entity_vectors and materials.cooccurrence is None:
        raise InputError(
            "this preset needs to know which entities occur together",
            "Give raw text with --corpus, or counts with --cooccurrence.",
        )
    if preset.needs_types and not _types(materials):
        raise InputError("this preset needs entity types", "Give --entities a table with a column of types.")


def _numbered(materials: Materials, preset: Preset) -> Knowledge:
    """The relations, entities and types, without any words or arrays yet."""
    support, listed, types = materials.train.support, materials.relations.to_pylist(), _types(materials)
    parents = {row["id"]: row["parent"] for row in listed if row["parent"]}
    described = {row["id"]: " ".join(filter(None, (row["name"], row["description"]))) for row in listed}
    relations = [NA, *sorted(support.keys() | described.keys() - parents.values())]
    if untrained := [name for name in relations[1:] if name not in support]:
        message = "listed relations without a training fact, which will score low: %d, such as %r"
        log.warning(message, len(untrained), untrained[0])
    if not types and "types" in preset.sides:
        log.warning("no entity has a type, so the model goes without; --entities gives types")
    named = (
        materials.train.pairs,
        materials.valid.pairs,
        materials.triples,
        materials.cooccurrence,
        materials.feedback,
    )
    others = [*materials.triples["relation"].unique().to_pylist(), *materials.valid.support]
    others += [] if materials.feedback is None else materials.feedback["relation"].unique().to_pylist()
    return Knowledge(
        relations=relations,
        support=support,
        descriptions={name: described.get(name) or " ".join(name_parts(name)) for name in relations[1:]},
        tree=RelationTree.of(relations, parents, preset.levels),
        vocabulary=Vocabulary([]),
        entities=merged_entities(materials.entities, *(entities_of(table) for table in named if table is not None)),
        types=types,
        graph_relations=list(dict.fromkeys([*relations, *others])),
    )


def _given_arrays(materials: Materials, knowledge: Knowledge, preset: Preset) -> dict[str, Array]:
    """What needs no learning, only numbers in place of ids."""
    train = materials.train
    given = (materials.triples, train.triples(), materials.valid.triples())
    arrays = {
        "pairs": knowledge.number_pairs(train.pairs).astype(np.int32),
        "facts": knowledge.number_facts(train.triples()),
        "known": knowledge.number_facts(*given if materials.known is None else [materials.known]),
    }
    if (feedback := materials.feedback) is not None:
        arrays["reviewed"] = np.column_stack([knowledge.numbered(feedback), np.asarray(feedback["accepted"])])
        arrays["labelled_pairs"] = np.array([materials.labelled_pairs])
    if materials.corpus is not None:
        arrays |= Usage.of(Text.of(materials.corpus[:_USAGE_SENTENCES])).to_arrays()
    if preset.aggregator == "joint":
        arrays["largest_bag"] = np.array([min(train.sizes.max(), preset.bag_sentences)])
    if "frequencies" in preset.clues and (counted := materials.cooccurrence) is not None:
        columns = knowledge.number_pairs(counted), counted["count"].to_numpy().clip(max=2**30)
        arrays["cooccurrence"] = np.column_stack(columns).astype(np.int32)
    return arrays


def _usable_triples(materials: Materials) -> pa.Table:
    held_out = joins(materials.triples, pa.concat_tables([materials.valid.pairs, materials.other_held_out]))
    if held_out.any():
        log.info("facts kept out of the side inputs, as they join held-out pairs: %d", held_out.sum())
    return materials.triples.filter(~held_out)


def _attention_tree(materials: Materials, knowledge: Knowledge, preset: Preset) -> RelationTree:
    tree = induce_tree(knowledge) if knowledge.tree.is_flat and knowledge.tree.depth > 1 else knowledge.tree
    groups = {row["id"]: row["group"] for row in materials.relations.to_pylist() if row["group"]}
    return tree.aggregated(knowledge.support, preset.aggregate_below, groups) if preset.aggregate_below else tree


def _types(materials: Materials) -> list[str]:
    pairs = materials.train.pairs
    given = pc.list_flatten(joined(materials.entities["types"], pairs["head_types"], pairs["tail_types"]))
    return sorted({coarse_type(name) for name in given.unique().to_pylist()})
