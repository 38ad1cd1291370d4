"""Learn, or read from the user's files, the vectors and rules that a preset starts from."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tailrex.checkpoints import cached
from tailrex.data.matching import joins_numbered
from tailrex.data.ragged import Array
from tailrex.data.tables import joined, positions
from tailrex.embeddings.graph import Graph, mine_rules
from tailrex.embeddings.knowledge import Knowledge
from tailrex.embeddings.line import line, threshold_for
from tailrex.embeddings.peers import corpus_peers, graph_peers, together
from tailrex.embeddings.transe import transe
from tailrex.embeddings.vocabulary import Tokens, Vocabulary
from tailrex.embeddings.words import match_vectors, skip_gram
from tailrex.errors import InputError
from tailrex.formats.vectors import read_vectors
from tailrex.progress import log
from tailrex.systems.settings import Preset
from tailrex.training.materials import Materials


class NumberedText(NamedTuple):
    vocabulary: Vocabulary
    words: Array
    """[T]: the id of each token."""
    starts: Array
    """[texts + 1]: each text's first token."""


def numbered_text(materials: Materials, preset: Preset) -> NumberedText:
    """The training sentences and the corpus."""
    texts = materials.train.compact().texts
    if materials.corpus is not None:
        texts = joined(materials.corpus, texts).unique()
    tokens = Tokens.of(texts)
    vocabulary = Vocabulary.of(tokens, preset.min_count, preset.max_words)
    return NumberedText(vocabulary, vocabulary.ids(tokens), tokens.starts)


def word_vectors(
    materials: Materials, text: NumberedText, preset: Preset, seed: int
) -> tuple[Vocabulary, Array | None]:
    """The vocabulary, and the vectors that the encoder starts from, if it has any."""
    vocabulary = text.vocabulary
    if preset.encoder == "lexical":
        return vocabulary, None
    if materials.word_vectors is None:
        arguments = text.words, text.starts, len(vocabulary), preset.word_size, preset.word_budget, seed
        vectors = cached(materials.cache, skip_gram)(*arguments)
    else:
        words, rows = read_vectors(materials.word_vectors, set(vocabulary.words))
        if not words:
            raise InputError(
                "it has none of the text's words",
                "Give vectors for this language.",
                file=materials.word_vectors,
            )
        vectors, missing = match_vectors(vocabulary, words, rows, seed)
        log.info("words that start at random, as the file lacks them: %d of %d", missing, len(vocabulary.words))
    vectors = vectors - vectors.mean(axis=0)
    return vocabulary, vectors * (preset.word_scale / max(float(vectors.std()), 1e-9))


def entity_vectors(materials: Materials, knowledge: Knowledge, preset: Preset, seed: int) -> Array:
    assert materials.cooccurrence is not None
    pairs, counts = knowledge.number_pairs(materials.cooccurrence), materials.cooccurrence["count"].to_numpy()
    threshold = preset.edge_threshold or threshold_for(counts, len(np.unique(pairs)))
    kept = counts >= threshold
    entities = len(knowledge.entities) + 1
    vectors = np.zeros((entities, preset.entity_size), np.float32)
    if kept.any():
        arguments = pairs[kept], counts[kept], entities, preset.entity_size, preset.samples_per_edge, seed
        vectors = cached(materials.cache, line)(*arguments, materials.device)
    covered = np.count_nonzero(vectors, axis=1)[knowledge.arrays["pairs"]].min(axis=1) > 0
    message = "co-occurrence graph: %d of %d edges reach the threshold of %d; it covers %d of %d training pairs"
    log.info(message, kept.sum(), len(kept), threshold, covered.sum(), len(covered))
    if preset.needs_entity_vectors and not covered.any():
        raise InputError(
            "the co-occurrence graph covers none of the training pairs",
            "Check that --cooccurrence, or --corpus with --entities, uses the ids of the training file.",
        )
    return vectors


def graph_clues(
    materials: Materials, knowledge: Knowledge, graph: Array, preset: Preset, seed: int
) -> dict[str, Array]:
    """Rules, peers and vectors from the facts that join no training pair, so all pairs are equally new to them."""
    facts = graph[~joins_numbered(graph[:, [0, 2]], knowledge.arrays["pairs"])]
    sizes = len(knowledge.entities) + 1, len(knowledge.graph_relations)
    arrays: dict[str, Array] = {}
    if "paths" in preset.clues:
        rules, confidence = mine_rules(Graph(facts, *sizes), len(knowledge.relations), seed)
        arrays |= {"rules": rules, "rule_confidence": confidence} if len(rules) else {}
    if "peers" in preset.clues:
        arrays["graph_peers"] = graph_peers(facts, sizes[0])
        if "cooccurrence" in knowledge.arrays:
            arrays["corpus_peers"] = corpus_peers(together(knowledge.arrays["cooccurrence"], sizes[0]))
    if "transe" in preset.clues and len(facts):
        arrays["transe"] = cached(materials.cache, transe)(
            facts, *sizes, preset.transe_size, preset.transe_epochs, seed, materials.device
        )
    return arrays


def relation_vectors(materials: Materials, knowledge: Knowledge, graph: Array, preset: Preset, seed: int) -> Array:
    """[R, size], with zeros for NA and for a relation without a vector."""
    relations = knowledge.relations
    if materials.relation_vectors is None:
        sizes = len(knowledge.entities) + 1, len(knowledge.graph_relations), preset.transe_size
        vectors = cached(materials.cache, transe)(graph, *sizes, preset.transe_epochs, seed, materials.device)
        return vectors[sizes[0] :][: len(relations)]
    names, vectors = read_vectors(materials.relation_vectors)
    rows = positions(pa.array(relations), pa.array(names, pa.string()))
    if (rows[1:] < 0).all():
        raise InputError(
            f"it has none of the relations, such as {relations[1]!r}",
            "Start each line with a relation's id.",
            file=materials.relation_vectors,
        )
    log.info("relations that the file of vectors lacks: %d", (rows[1:] < 0).sum())
    return vectors[rows] * (rows >= 0)[:, None]
