"""What a knowledge graph says about a pair, apart from the pair's own facts."""

import numpy as np
from scipy import sparse

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.kernels import graph as kernel
from tailrex.kernels.threads import share_threads

_FACTS_PER_RELATION = 2000
_SMOOTHING = 10


class Graph:
    """Facts [F, 3] as sorted lists of edges. A fact that joins an entity to itself is no edge."""

    def __init__(self, facts: Array, entities: int, relations: int) -> None:
        self.facts, self.labels = facts[facts[:, 0] != facts[:, 2]], 2 * relations
        head, relation, tail = self.facts.T
        source, edges = np.concatenate([head, tail]), np.hstack([[tail, 2 * relation], [head, 2 * relation + 1]]).T
        self._edges = np.ascontiguousarray(edges[np.lexsort((edges[:, 0], source))])
        self._starts = ragged.offsets_of(np.bincount(source, minlength=entities))
        self.degrees = sparse.csr_array(
            (np.ones(len(source), np.int64), (source, edges[:, 1])), (entities, self.labels)
        )
        """[entities, labels]."""
        self._tallies = self.degrees.indptr.astype(np.int64), np.stack([self.degrees.indices, self.degrees.data], 1)

    def profiles(self, pairs: Array) -> Array:
        """[B, 2, labels]: the log count of each end's facts by relation and direction, less those between the two."""
        share_threads()
        return kernel.profiles(self._starts, self._edges, *self._tallies, pairs, self.labels)

    def paths(self, pairs: Array) -> tuple[Array, Array, Array]:
        return kernel.paths(self._starts, self._edges, pairs, self.labels)

    def votes(self, peers: Array, pairs: Array, relations: int) -> Array:
        share_threads()
        return kernel.votes(self._starts, self._edges, peers, pairs, relations)


def mine_rules(graph: Graph, relations: int, seed: int) -> tuple[Array, Array]:
    """Sorted rules [N, 2] of a kind of path and a relation, and the share of such paths that the relation closes."""
    facts = graph.facts[graph.facts[:, 1] < relations]
    facts = facts[np.argsort(facts[:, 1], kind="stable")]
    totals = np.bincount(facts[:, 1], minlength=relations)
    facts = facts[ragged.sample_rows(ragged.offsets_of(totals), _FACTS_PER_RELATION, np.random.default_rng(seed))[0]]
    kinds, counts, offsets = graph.paths(np.ascontiguousarray(facts[:, [0, 2]], np.int64))
    keys, rule, witnesses = np.unique(
        kinds * relations + facts[ragged.owners(offsets), 1], return_inverse=True, return_counts=True
    )
    kind, relation = np.divmod(keys, relations)
    support = np.bincount(rule, counts, len(keys)) * np.maximum(totals[relation] / _FACTS_PER_RELATION, 1)
    first, second = np.divmod(kind, graph.labels)
    body = (graph.degrees.T @ graph.degrees)[first ^ 1, second] if len(keys) else support
    kept = witnesses > 1
    return np.stack([kind, relation], axis=1)[kept], (support / (body + _SMOOTHING))[kept].astype(np.float32)
