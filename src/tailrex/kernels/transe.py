"""One pass of TransE (Bordes et al. 2013): L1 distance, a margin loss and plain SGD."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def train_triples(
    entities: Array, relations: Array, triples: Array, corrupted: Array, margin: float, rate: float
) -> None:
    """One step in place for each triple [head, relation, tail] against its corrupted twin."""
    step = np.float32(rate)
    for row in range(len(triples)):
        true, false = triples[row], corrupted[row]
        if _distance(entities, relations, true) + margin > _distance(entities, relations, false):
            _move(entities, relations, true, step)
            _move(entities, relations, false, -step)
            for entity in (true[0], true[2], false[0] if false[0] != true[0] else false[2]):
                _normalise(entities[entity])


@njit(cache=True, fastmath=True, inline="always")
def _distance(entities: Array, relations: Array, triple: Array) -> np.float32:
    head, relation, tail = entities[triple[0]], relations[triple[1]], entities[triple[2]]
    total = np.float32(0)
    for column in range(len(head)):
        total += abs(head[column] + relation[column] - tail[column])
    return total


@njit(cache=True, fastmath=True, inline="always")
def _move(entities: Array, relations: Array, triple: Array, step: np.float32) -> None:
    head, relation, tail = entities[triple[0]], relations[triple[1]], entities[triple[2]]
    for column in range(len(head)):
        gap = head[column] + relation[column] - tail[column]
        change = step * (np.float32(gap > 0) - np.float32(gap < 0))
        head[column] -= change
        relation[column] -= change
        tail[column] += change


@njit(cache=True, fastmath=True, inline="always")
def _normalise(vector: Array) -> None:
    total = np.float32(1e-12)
    for column in range(len(vector)):
        total += vector[column] * vector[column]
    scale = np.float32(1) / np.sqrt(total)
    for column in range(len(vector)):
        vector[column] *= scale


@njit(cache=True, nogil=True)
def distances(offsets: Array, relations: Array) -> Array:
    """[B, R]: the L1 distance of each row of `offsets` [B, D] from each column of `relations` [D, R]."""
    result = np.zeros((len(offsets), relations.shape[1]), np.float32)
    for row in range(len(offsets)):
        for axis in range(len(relations)):
            offset = offsets[row, axis]
            for relation in range(relations.shape[1]):
                result[row, relation] += abs(offset - relations[axis, relation])
    return result
