"""What a batch holds besides its packed words. Head and tail alternate in all that has a row for each."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array
from tailrex.kernels.windows import append


@njit(cache=True, nogil=True)
def choose_types(
    given: Array, given_offsets: Array, known: Array, known_offsets: Array, entities: Array
) -> tuple[Array, Array, Array]:
    """For each pair's head and tail the `given` types, else the `known`, else type 0; and a hash for each pair.

    `given` has all the heads and then all the tails, or no rows. `known` has a row for each entity number.
    """
    pairs = len(entities)
    room = len(given) + 2 * pairs
    for entity in entities.flat:
        room += known_offsets[entity + 1] - known_offsets[entity]
    ids, offsets, hashes = np.zeros(room, np.int64), np.zeros(2 * pairs + 1, np.int64), np.zeros(pairs, np.int64)
    for row in range(2 * pairs):
        pair, side = divmod(row, 2)
        own, entity = side * pairs + pair, entities[pair, side]
        types = given[given_offsets[own] : given_offsets[own + 1]] if len(given) else given
        if not len(types):
            types = known[known_offsets[entity] : known_offsets[entity + 1]]
        start = offsets[row]
        ids[start : start + len(types)] = types
        offsets[row + 1] = start + max(len(types), 1)
        hashes[pair] *= 1_000_003
        for number in ids[start : offsets[row + 1]]:
            hashes[pair] += (number + 1) ** 3
    return ids[: offsets[-1]], offsets, hashes


@njit(cache=True, nogil=True)
def of_pairs(
    pairs: Array, offsets: Array, entities: Array, types: Array, type_offsets: Array, hashes: Array
) -> tuple[Array, Array, Array, Array]:
    """The chosen pairs' entities, their types with offsets, and [S, 2] with each sentence's hash of them and a 0."""
    rows, context = np.empty(2 * len(pairs), np.int64), np.zeros((offsets[-1], 2), np.int64)
    for bag, pair in enumerate(pairs):
        rows[2 * bag], rows[2 * bag + 1] = 2 * pair, 2 * pair + 1
        context[offsets[bag] : offsets[bag + 1], 0] = hashes[pair]
    ids, id_offsets = _runs(types, type_offsets[rows], type_offsets[rows + 1])
    return entities[pairs], ids, id_offsets, context


@njit(cache=True, nogil=True)
def of_instances(
    instances: Array, words: Array, starts: Array, sentence: Array, marks: Array
) -> tuple[Array, Array, Array, Array]:
    """The chosen instances' texts and marks, and the words of their mentions with offsets."""
    texts, own = sentence[instances], np.empty((len(instances), 4), marks.dtype)
    bounds = np.empty((2, 2 * len(instances)), np.int64)
    for row, instance in enumerate(instances):
        for column in range(4):
            own[row, column] = marks[instance, column]
            bounds[column % 2, 2 * row + column // 2] = starts[texts[row]] + own[row, column]
    names, offsets = _runs(words, bounds[0], bounds[1])
    return texts, own, names, offsets


@njit(cache=True)
def _runs(values: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    offsets = np.zeros(len(starts) + 1, np.int64)
    for row in range(len(starts)):
        offsets[row + 1] = offsets[row] + ends[row] - starts[row]
    found = np.empty(offsets[-1], values.dtype)
    for row in range(len(starts)):
        append(found, offsets[row], values, starts[row], ends[row])
    return found, offsets
