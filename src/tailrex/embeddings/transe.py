"""TransE vectors of a knowledge graph, whose relation vectors start the queries of KATT and LeKAN."""

import numpy as np

from tailrex.data.ragged import Array
from tailrex.embeddings import batched
from tailrex.embeddings.edges import padded, unit
from tailrex.kernels.sampling import shuffle
from tailrex.kernels.transe import train_triples
from tailrex.progress import track

MARGIN = 2.0
RATE = 0.02


def transe(
    triples: Array, entities: int, relations: int, size: int, epochs: int, seed: int, device: str = "cpu"
) -> Array:
    """[entities + relations, size] vectors from [F, 3] triples, with zeros for what no triple uses.

    Head or tail is corrupted with equal chance.
    """
    rng = np.random.default_rng(seed)
    tables = [padded(unit(rng.uniform(-1, 1, (rows, size)))) for rows in (entities, relations)]
    if batched.suits(entities, device):
        tables = batched.translate(tables, triples, epochs, MARGIN, RATE, seed, device)
    else:
        _translate(tables, triples, epochs, rng)
    used = np.bincount((triples + np.array([0, entities, 0])).ravel(), minlength=entities + relations) > 0
    return np.concatenate(tables)[:, :size] * used[:, None]


def _translate(tables: list[Array], triples: Array, epochs: int, rng: np.random.Generator) -> None:
    order = np.arange(len(triples), dtype=np.uint32)
    for epoch in track(range(epochs), "TransE"):
        shuffle(order, rng)
        rivals = rng.integers(2 * len(tables[0]), size=len(triples), dtype=np.uint32)
        train_triples(tables[0], tables[1], triples.take(order, axis=0), rivals, MARGIN, RATE * (1 - epoch / epochs))
