"""Entity vectors from the co-occurrence graph: PA-TRP's Eq. 3 to 8, which are LINE (Tang et al. 2015)."""

import numpy as np

from tailrex.data.ragged import Array
from tailrex.embeddings import batched
from tailrex.embeddings.edges import embed_edges, unit
from tailrex.kernels.sampling import draw

RATE = 0.025
EDGES_PER_ENTITY = 50
"""The threshold rises until the graph has at most this many. The paper's NYT graph has 30."""
_CHUNK = 2**21
_FEWEST_STEPS = 20
_SAMPLES = (10**6, 10**9)


def threshold_for(counts: Array, entities: int) -> int:
    """The lowest count that an edge needs. A small corpus keeps every edge."""
    room = EDGES_PER_ENTITY * entities
    if len(counts) <= room:
        return 1
    return int(min(np.partition(counts, -room - 1)[-room - 1] + 1, counts.max()))


def line(
    pairs: Array, counts: Array, entities: int, size: int, samples_per_edge: int, seed: int, device: str = "cpu"
) -> Array:
    """[entities, size]: the first-order half, then the second-order half, each of length 1.

    An entity without an edge gets zeros. Edges weigh log(1 + count): Eq. 3 would give a count of 1 no weight, and its
    denominator does not change how edges are sampled.
    """
    rng = np.random.default_rng(seed)
    weights = np.tile(np.log1p(counts), 2)
    directed = np.concatenate([pairs, pairs[:, ::-1]])
    degree = np.bincount(directed[:, 0], weights, entities)
    nodes = np.argsort(-degree, kind="stable")[: np.count_nonzero(degree)]
    number = np.zeros(entities, np.int32)
    number[nodes] = np.arange(len(nodes))
    edges = np.ascontiguousarray(number[directed])
    packed = edges.view(np.int64).ravel()  # both ends move as one
    samples = int(np.clip(samples_per_edge * len(pairs), *_SAMPLES))
    steps = max(_FEWEST_STEPS, samples // _CHUNK)
    rates = np.linspace(RATE, 0, steps, endpoint=False)

    def sample(_: int, own_rng: np.random.Generator) -> Array:
        return draw(packed, weights, samples // steps, own_rng).view(np.int32).reshape(-1, 2)

    vectors = np.zeros((entities, size), np.float32)
    for half, first_order in zip(np.split(vectors, 2, axis=1), (True, False), strict=True):
        if batched.suits(len(nodes), device):
            own_seed = int(rng.integers(2**32))
            found = batched.embed_edges(edges, weights, samples, size // 2, RATE, first_order, own_seed, device)
        else:
            found = embed_edges(sample, rates, degree[nodes], size // 2, rng, "entity vectors", shared=first_order)
        half[nodes] = unit(found)
    return vectors
