"""Random samples for skip-gram, LINE and TransE to train on."""

import numpy as np
from numba import njit

from tailrex.data.ragged import Array

_DRAWN_AHEAD = 2048


@njit(cache=True, nogil=True)
def draw(items: Array, weights: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` of the `items` in proportion to their `weights`, in random order, by systematic sampling."""
    drawn, filled = np.empty(count, items.dtype), 0
    whole, so_far, shift = 0.0, 0.0, rng.random()
    for weight in weights:  # in the order of the loop below, which so ends on the same sum
        whole += weight
    for item in range(len(items)):
        so_far += weights[item]
        while filled < min(int(so_far / whole * count + shift), count):
            drawn[filled] = items[item]
            filled += 1
    shuffle(drawn, rng)
    return drawn


@njit(cache=True, nogil=True)
def shuffle(items: Array, rng: np.random.Generator) -> None:
    """In place. It draws ahead of the swaps, so that their memory reads overlap, as those of NumPy's do not."""
    for first in range(0, len(items), _DRAWN_AHEAD):
        places = rng.random(min(_DRAWN_AHEAD, len(items) - first))
        for index in range(len(places)):
            last, other = np.uint64(first + index), np.uint64(places[index] * (first + index + 1))
            items[last], items[other] = items[other], items[last]


@njit(cache=True, nogil=True)
def subsample(
    words: Array, starts: Array, texts: Array, shares: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The words of some `texts`, each kept with the chance `shares[word]`, and where each text starts among those."""
    kept = np.empty((starts[texts + 1] - starts[texts]).sum(), np.int32)
    offsets, count = np.zeros(len(texts) + 1, np.int64), 0
    for index, text in enumerate(texts):
        for word in words[starts[text] : starts[text + 1]]:
            kept[count] = word
            count += rng.random() < shares[word]
        offsets[index + 1] = count
    return kept[:count], offsets


@njit(cache=True, nogil=True)
def window_edges(words: Array, starts: Array, reach: Array) -> Array:
    """[E, 2]: skip-gram's edges, to each word from those of the same text within its reach."""
    edges, count = np.empty((2 * reach.sum() + 1, 2), np.int32), 0
    for text in range(len(starts) - 1):
        first, end = starts[text], starts[text + 1]
        for centre in range(first, end):
            for other in range(max(first, centre - reach[centre]), min(end, centre + reach[centre] + 1)):
                edges[np.uint64(count), 0], edges[np.uint64(count), 1] = words[np.uint64(other)], words[centre]
                count += other != centre
    return edges[:count]
