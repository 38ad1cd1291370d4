"""Relation prototypes: PA-TRP's Eq. 1, 2 and 9."""

import numpy as np

from tailrex.data.ragged import Array
from tailrex.data.tree import RelationTree
from tailrex.embeddings.edges import unit
from tailrex.kernels.vectors import unit_offsets


def mutual_relations(vectors: Array, pairs: Array) -> Array:
    """Tail minus head at length 1 (Eq. 9), or zeros if either entity has no vector."""
    return unit_offsets(vectors, np.ascontiguousarray(pairs, np.int64))


def prototypes(vectors: Array, facts: Array, tree: RelationTree) -> Array:
    """[nodes, D]: a centroid of length 1 for each node, from facts [F, 3] of head, relation and tail.

    A relation without facts takes its parent's prototype. NA has none, so its nodes get zeros.
    """
    offsets = mutual_relations(vectors, facts[:, [0, 2]])
    sums = np.zeros((tree.relations, vectors.shape[1]), np.float32)
    np.add.at(sums, facts[:, 1], offsets)
    return unit(tree.means(sums, np.bincount(facts[offsets.any(axis=1), 1], minlength=tree.relations)))
