"""What the joint readout knows about a pair besides its sentences. No clue depends on the pair's own label."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple

import numpy as np
from torch import nn

from tailrex.data.ragged import Array
from tailrex.embeddings.graph import Graph
from tailrex.embeddings.knowledge import Knowledge
from tailrex.embeddings.peers import together
from tailrex.kernels.graph import apply_rules, frequencies, keep_ruled
from tailrex.kernels.threads import share_threads
from tailrex.kernels.vectors import translation_misfits
from tailrex.nn.batch import Batch
from tailrex.nn.lists import Lists
from tailrex.nn.operations import Fed, Matrix, Operations
from tailrex.nn.sides import PrototypeCosines, TypeFeatures


class Clues(NamedTuple, Generic[Matrix]):
    vectors: list[Matrix]
    """Each [B, n], for a network that has weights of its own for every relation."""
    channels: Sequence[Fed]
    """Each [B, R - 1] or [B, 1], for a network that all relations share. A rare relation can rely on these."""


class Clue(nn.Module, ABC):
    """Values are scaled to be of the order of 1."""

    source: str
    """The input that it comes from, as an explanation names it."""
    size = 0
    """The total width of the vectors."""
    channels = 0

    @abstractmethod
    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]: ...


class Types(Clue):
    source = "types"

    def __init__(self, knowledge: Knowledge, type_size: int) -> None:
        super().__init__()
        self.types = TypeFeatures(len(knowledge.types) + 1, type_size)
        self.size = self.types.size

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        return Clues([self.types(on)], [])


class EntityVectors(Clue):
    """Both entities' LINE vectors, and their product."""

    source = "corpus"

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        vectors = knowledge.arrays["entity_vectors"]
        self.vectors, self.size = vectors * (vectors.shape[1] / 2) ** 0.5, 3 * vectors.shape[1]

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        head, tail = on.by_bag(self._ends)
        return Clues([on.fixed(part) for part in (head, tail, head * tail)], [])

    def _ends(self, batch: Batch) -> list[Array]:
        return list(self.vectors[batch.entities.T])


class NearestPrototypes(Clue):
    source, channels = "corpus", 1

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        self.cosines = PrototypeCosines(knowledge, nodes=slice(1 - len(knowledge.relations), None))

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        return Clues([], [3 * on.by_bag(self.cosines)[1]])


class Frequencies(Clue):
    """How often the two occur together, against how often and with how many others each occurs."""

    source, size, channels = "corpus", 7, 2

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        counts = together(knowledge.arrays["cooccurrence"], len(knowledge.entities) + 1).sorted_indices()
        self.counts = counts.indptr.astype(np.int64), np.column_stack([counts.indices, counts.data]).astype(np.int64)
        self.entities = np.log1p(np.stack([counts.sum(axis=1), np.diff(counts.indptr)], axis=1))
        self.entities -= self.entities[knowledge.arrays["pairs"]].mean(axis=(0, 1))

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        (values,) = on.by_bag(self._values)
        return Clues([on.fixed(values)], [values[:, :1] / 2, values[:, 1:2] / 2])

    def _values(self, batch: Batch) -> list[Array]:
        return [frequencies(*self.counts, self.entities, batch.entities, batch.offsets)]


class Profiles(Clue):
    """The log count of each entity's facts, by relation and direction."""

    source, channels = "graph", 4

    def __init__(self, graph: Graph, relations: int) -> None:
        super().__init__()
        self.graph, self.relations, self.size = graph, relations, 2 * graph.labels

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        (counts,) = on.by_bag(self._counts)
        by_relation = [
            counts[:, side, 2 + backwards : 2 * self.relations : 2] for side in (0, 1) for backwards in (0, 1)
        ]
        return Clues([on.fixed(counts.reshape(-1, self.size))], by_relation)

    def _counts(self, batch: Batch) -> list[Array]:
        return [self.graph.profiles(batch.entities)]


class Paths(Clue):
    """The two-edge paths between the pair: a learned vector for each kind, and the confidence of the mined rules."""

    source, size, channels = "graph", 64, 2

    def __init__(self, graph: Graph, knowledge: Knowledge) -> None:
        super().__init__()
        rules, self.confidence = knowledge.arrays["rules"], knowledge.arrays["rule_confidence"]
        self.graph, self.relations = graph, len(knowledge.relations)
        self.kinds, starts = np.unique(rules[:, 0], return_index=True)
        self.rule_starts, self.implied = np.append(starts, len(rules)), rules[:, 1].copy()
        self.vectors = nn.Embedding(len(self.kinds), self.size, sparse=True)
        nn.init.normal_(self.vectors.weight, std=0.1)

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        kinds, confidence = on.by_bag(self._found)
        return Clues([on.embedded(kinds, self.vectors)], [confidence[:, 0], confidence[:, 1]])

    def _found(self, batch: Batch) -> tuple[Lists, Array]:
        if self.graph not in batch.memo:
            batch.memo[self.graph] = self._walk(batch)
        return batch.memo[self.graph]

    def _walk(self, batch: Batch) -> tuple[Lists, Array]:
        index, counts, offsets, weights = keep_ruled(*self.graph.paths(batch.entities), self.kinds)
        share_threads()
        rules = self.rule_starts, self.implied, self.confidence
        return Lists.of(index, offsets, weights), apply_rules(index, counts, offsets, *rules, self.relations)


class Peers(Clue):
    """The share of the head's peers that have each relation with the tail, and the same from the other end.

    An entity's peers have the same neighbours in the graph, or are those that it occurs with most.
    """

    source = "graph"

    def __init__(self, graph: Graph, knowledge: Knowledge) -> None:
        super().__init__()
        self.graph, self.relations = graph, len(knowledge.relations)
        self.peers = [knowledge.arrays[name] for name in ("graph_peers", "corpus_peers") if name in knowledge.arrays]
        self.channels = 2 * len(self.peers)

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        return Clues([], on.by_bag(self._votes))

    def _votes(self, batch: Batch) -> list[Array]:
        return [side for peers in self.peers for side in self.graph.votes(peers, batch.entities, self.relations)]


class Translations(Clue):
    """TransE's distance for each relation, or 0 where it has no vector for an entity or the relation."""

    source, channels = "graph", 1

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        self.entities, relations = np.split(knowledge.arrays["transe"], [len(knowledge.entities) + 1])
        self.relations = np.ascontiguousarray(relations[1 : len(knowledge.relations)].T)
        self.typical = len(self.relations) ** 0.5
        self.scales = np.where(self.relations.any(axis=0), 4 / self.typical, 0).astype(np.float32)

    def forward(self, on: Operations[Matrix]) -> Clues[Matrix]:
        return Clues([], on.by_bag(self._distances))

    def _distances(self, batch: Batch) -> list[Array]:
        return [translation_misfits(self.entities, batch.entities, self.relations, self.scales, self.typical)]
