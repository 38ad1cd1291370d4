"""The entities that are most like each one, as `kernels.graph.votes` takes them."""

import numpy as np
from scipy import sparse

from tailrex.data.ragged import Array
from tailrex.kernels.graph import strongest

_PEERS = 24
_COMMON = 200
"""An edge that more entities share, such as a nationality, says little, and would cost time by its square."""
_ROWS_AT_ONCE = 2048


def graph_peers(facts: Array, entities: int) -> Array:
    """By the cosine of two entities' edges, with rare edges weighing more."""
    head, relation, tail = facts.astype(np.int64).T
    edges = np.concatenate([2 * relation * entities + tail, (2 * relation + 1) * entities + head])
    _, edge, sharers = np.unique(edges, return_inverse=True, return_counts=True)
    owner, weights = np.concatenate([head, tail]), np.log1p(entities / sharers).astype(np.float32)[edge]
    weights /= np.sqrt(np.bincount(owner, weights**2, entities))[owner]
    kept = ((sharers > 1) & (sharers <= _COMMON))[edge]
    vectors = sparse.csr_array((weights[kept], (owner[kept], edge[kept])), (entities, len(sharers)))
    others = vectors.T.tocsr()
    blocks = range(0, entities, _ROWS_AT_ONCE)
    return np.concatenate([_strongest(vectors[first : first + _ROWS_AT_ONCE] @ others, first) for first in blocks])


def corpus_peers(counts: sparse.csr_array) -> Array:
    """By how often two entities occur together, against how often each occurs."""
    scale = sparse.diags_array((counts.sum(axis=1) + 1) ** -0.5)
    return _strongest((counts @ scale).tocsr(), 0)


def together(cooccurrence: Array, entities: int) -> sparse.csr_array:
    """A symmetric matrix from [N, 3] of two entities and a count."""
    head, tail, count = cooccurrence.T
    counts = sparse.csr_array((count, (head, tail)), (entities, entities))
    return (counts + counts.T).tocsr()


def _strongest(rows: sparse.csr_array, first: int) -> Array:
    return strongest(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data.astype(float), first, _PEERS
    )
