"""What the joint readout knows about a pair besides its sentences. No clue depends on the pair's own label."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.embeddings.graph import Graph
from tailrex.embeddings.knowledge import Knowledge
from tailrex.embeddings.peers import together
from tailrex.kernels.graph import apply_rules
from tailrex.kernels.transe import distances
from tailrex.nn.batch import Batch
from tailrex.nn.lists import Lists
from tailrex.nn.sides import PrototypeCosines, TypeFeatures


class Clues(NamedTuple):
    vectors: list[Tensor]
    """Each [B, n], for a network that has weights of its own for every relation."""
    channels: list[Tensor]
    """Each [B, R - 1], without weights, for a network that all relations share. A rare relation can rely on these."""


class Clue(nn.Module, ABC):
    """Values are scaled to be of the order of 1."""

    source: str
    """The input that it comes from, as an explanation names it."""
    size = 0
    """The total width of the vectors."""
    channels = 0

    @abstractmethod
    def forward(self, batch: Batch) -> Clues: ...

    def once(self, batch: Batch) -> Clues:
        """The members of a committee share each clue that has no weights, and so its result."""
        if self.training or self not in batch.memo:
            batch.memo[self] = self(batch)
        return batch.memo[self]


class Types(Clue):
    source = "types"

    def __init__(self, knowledge: Knowledge, type_size: int) -> None:
        super().__init__()
        self.types = TypeFeatures(len(knowledge.types) + 1, type_size)
        self.size = self.types.size

    def forward(self, batch: Batch) -> Clues:
        return Clues([self.types(batch)], [])


class EntityVectors(Clue):
    """Both entities' LINE vectors, and their product."""

    source = "corpus"

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        vectors = knowledge.arrays["entity_vectors"]
        self.vectors, self.size = vectors * (vectors.shape[1] / 2) ** 0.5, 3 * vectors.shape[1]

    def forward(self, batch: Batch) -> Clues:
        head, tail = batch.by_bag(self._ends)
        return Clues([head, tail, head * tail], [])

    def _ends(self, batch: Batch) -> list[Array]:
        return list(self.vectors[batch.entities.T])


class NearestPrototypes(Clue):
    source, channels = "corpus", 1

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        self.cosines = PrototypeCosines(knowledge, nodes=slice(1 - len(knowledge.relations), None))

    def forward(self, batch: Batch) -> Clues:
        return Clues([], [3 * batch.by_bag(self.cosines)[1]])


class Frequencies(Clue):
    """How often the two occur together, against how often and with how many others each occurs."""

    source, size, channels = "corpus", 7, 2

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        self.counts = together(knowledge.arrays["cooccurrence"], len(knowledge.entities) + 1)
        self.relations = len(knowledge.relations) - 1
        self.entities = np.log1p(np.stack([self.counts.sum(axis=1), np.diff(self.counts.indptr)], axis=1))
        self.entities -= self.entities[knowledge.arrays["pairs"]].mean(axis=(0, 1))

    def forward(self, batch: Batch) -> Clues:
        (values,) = batch.by_bag(self._values)
        return Clues([values], list((values[:, :2, None] / 2).expand(-1, -1, self.relations).unbind(1)))

    def _values(self, batch: Batch) -> list[Array]:
        # New text can pair entities that the counts never saw together.
        joint = np.log(np.maximum(self.counts[*batch.entities.T], np.diff(batch.offsets)))[:, None]
        ends = self.entities[batch.entities]
        return [np.hstack([joint - ends[:, :, 0], joint, *ends.swapaxes(0, 1)]).astype(np.float32)]


class Profiles(Clue):
    """The log count of each entity's facts, by relation and direction."""

    source, channels = "graph", 4

    def __init__(self, graph: Graph, relations: int) -> None:
        super().__init__()
        self.graph, self.relations, self.size = graph, relations, 2 * graph.labels

    def forward(self, batch: Batch) -> Clues:
        (counts,) = batch.by_bag(self._counts)
        by_relation = [
            counts[:, side, 2 + backwards : 2 * self.relations : 2] for side in (0, 1) for backwards in (0, 1)
        ]
        return Clues([counts.flatten(1)], by_relation)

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

    def forward(self, batch: Batch) -> Clues:
        kinds, confidence = batch.by_bag(self._found)
        return Clues([kinds.embedded(self.vectors)], list(confidence.unbind(1)))

    def _found(self, batch: Batch) -> tuple[Lists, Array]:
        if self.graph not in batch.memo:
            batch.memo[self.graph] = self._walk(batch)
        return batch.memo[self.graph]

    def _walk(self, batch: Batch) -> tuple[Lists, Array]:
        kinds, counts, offsets = self.graph.paths(batch.entities)
        index = np.searchsorted(self.kinds, kinds).clip(max=len(self.kinds) - 1)
        has_rule = self.kinds[index] == kinds
        index, counts, offsets = index[has_rule], counts[has_rule], ragged.offsets_of(has_rule)[offsets]
        confidence = apply_rules(
            index, counts, offsets, self.rule_starts, self.implied, self.confidence, self.relations
        )
        weights = np.log1p(counts) / np.sqrt(np.diff(offsets))[ragged.owners(offsets)]
        return Lists.of(index, offsets, weights), confidence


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

    def forward(self, batch: Batch) -> Clues:
        return Clues([], batch.by_bag(self._votes))

    def _votes(self, batch: Batch) -> list[Array]:
        return [side for peers in self.peers for side in self.graph.votes(peers, batch.entities, self.relations)]


class Translations(Clue):
    """TransE's distance for each relation, or 0 where it has no vector for an entity or the relation."""

    source, channels = "graph", 1

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        self.entities, relations = np.split(knowledge.arrays["transe"], [len(knowledge.entities) + 1])
        self.relations = np.ascontiguousarray(relations[1 : len(knowledge.relations)].T)

    def forward(self, batch: Batch) -> Clues:
        return Clues([], batch.by_bag(self._distances))

    def _distances(self, batch: Batch) -> list[Array]:
        ends = self.entities[batch.entities]
        distance = distances(ends[:, 1] - ends[:, 0], self.relations) / len(self.relations) ** 0.5
        known = np.all(ends.any(axis=2), axis=1, keepdims=True) & self.relations.any(axis=0)
        return [4 * (distance - 1) * known]
