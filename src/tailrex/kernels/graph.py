"""Walk a knowledge graph around a pair of entities, without using the edges between the two.

A label is twice a relation's number, plus 1 where the edge is followed backwards. An entity's `edges` [E, 2] of
neighbour and label start at `starts[entity]` and are sorted.
"""

import numpy as np
from numba import njit, prange

from tailrex.data.ragged import Array
from tailrex.kernels.octets import ONE
from tailrex.kernels.simd import LANES, clear, inlined, load_first, lowest_bit, nonzero


@njit(cache=True, parallel=True, nogil=True)
def profiles(starts: Array, edges: Array, tally_starts: Array, tallies: Array, pairs: Array, labels: int) -> Array:
    """[B, 2, labels]: the log count of each end's edges by label. `tallies` lists each entity's labels and counts."""
    result = np.empty((len(pairs), 2, labels), np.float32)
    for row in prange(len(pairs)):
        clear(result[row])
        for side in range(2):
            entity, other, counts = pairs[row, side], pairs[row, 1 - side], result[row, side]
            for edge in range(_first_at_least(edges, starts[entity], starts[entity + 1], other), starts[entity + 1]):
                if edges[edge, 0] != other:
                    break
                counts[edges[edge, 1]] -= 1
            for tally in range(tally_starts[entity], tally_starts[entity + 1]):
                label = tallies[tally, 0]
                counts[label] = np.log1p(counts[label] + tallies[tally, 1])
    return result


@njit(cache=True, nogil=True)
def paths(starts: Array, edges: Array, pairs: Array, labels: int) -> tuple[Array, Array, Array]:
    """Each pair's kinds of two-edge path, as `first label * labels + second label`, their counts, and the offsets."""
    kinds, counts, offsets = [0 for _ in range(0)], [0 for _ in range(0)], np.zeros(len(pairs) + 1, np.int64)
    for row in range(len(pairs)):
        head, tail = pairs[row]
        found = []
        left, right = starts[head], starts[tail]
        while left < starts[head + 1] and right < starts[tail + 1]:
            middle = edges[left, 0]
            if middle < edges[right, 0]:
                left = _first_at_least(edges, left + 1, starts[head + 1], edges[right, 0])
            elif middle > edges[right, 0]:
                right = _first_at_least(edges, right + 1, starts[tail + 1], middle)
            else:
                for edge in range(right, _first_at_least(edges, right, starts[tail + 1], middle + 1)):
                    found.append(np.int64(edges[left, 1]) * labels + (edges[edge, 1] ^ 1))
                left += 1
        found.sort()
        for index, kind in enumerate(found):
            if index and kind == found[index - 1]:
                counts[-1] += 1
            else:
                kinds.append(kind)
                counts.append(1)
        offsets[row + 1] = len(kinds)
    return np.array(kinds), np.array(counts), offsets


@inlined
def _first_at_least(edges: Array, low: int, end: int, neighbour: int) -> int:
    """Gallops, since a hub's list is far longer than most that it meets."""
    step, high = 1, low
    while high < end and edges[high, 0] < neighbour:
        low, high, step = high + 1, high + step, 2 * step
    high = min(high, end)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if edges[middle, 0] < neighbour else (low, middle)
    return low


@njit(cache=True, nogil=True)
def keep_ruled(kinds: Array, counts: Array, offsets: Array, ruled: Array) -> tuple[Array, Array, Array, Array]:
    """The result of `paths` for the kinds in the sorted `ruled`, as indices into that, and a weight for each."""
    index, kept_counts = np.empty(len(kinds), np.int32), np.empty_like(counts)
    weights, kept, size = np.empty(len(kinds), np.float32), np.zeros_like(offsets), 0
    column = ruled.reshape(-1, 1)
    for row in range(len(offsets) - 1):
        for path in range(offsets[row], offsets[row + 1]):
            place = _first_at_least(column, 0, len(ruled), kinds[path])
            if place < len(ruled) and ruled[place] == kinds[path]:
                index[size], kept_counts[size] = place, counts[path]
                size += 1
        kept[row + 1] = size
        for path in range(kept[row], size):
            weights[path] = np.log1p(kept_counts[path]) / np.sqrt(size - kept[row])
    return index[:size], kept_counts[:size], kept, weights[:size]


@njit(cache=True, nogil=True)
def frequencies(starts: Array, counts: Array, by_entity: Array, pairs: Array, offsets: Array) -> Array:
    """[B, 7]: the log count of a pair less that of each end, that count, and each end's row of `by_entity`.

    `counts` are edges with a count for a label.
    """
    values = np.empty((len(pairs), 7), np.float32)
    for row in range(len(pairs)):
        end, tail = starts[pairs[row, 0] + 1], pairs[row, 1]
        at = _first_at_least(counts, starts[pairs[row, 0]], end, tail)
        # New text can pair entities that the counts never saw together.
        joint = np.log(max(counts[at, 1] if at < end and counts[at, 0] == tail else 0, offsets[row + 1] - offsets[row]))
        values[row, 2] = joint
        for side in range(2):
            values[row, side] = joint - by_entity[pairs[row, side], 0]
            values[row, 3 + 2 * side] = by_entity[pairs[row, side], 0]
            values[row, 4 + 2 * side] = by_entity[pairs[row, side], 1]
    return values


@njit(cache=True, parallel=True, nogil=True)
def apply_rules(
    rules: Array, counts: Array, offsets: Array, rule_starts: Array, implied: Array, confidence: Array, relations: int
) -> Array:
    """[B, 2, relations - 1]: on a log scale, the highest confidence among a pair's rules, and its paths' sum."""
    result = np.empty((len(offsets) - 1, 2, relations - 1), np.float32)
    for row in prange(len(offsets) - 1):
        best, summed = result[row, 0], result[row, 1]
        clear(result[row])
        for path in range(offsets[row], offsets[row + 1]):
            for entry in range(rule_starts[rules[path]], rule_starts[rules[path] + 1]):
                column = implied[entry] - 1
                if column >= 0:
                    best[column] = max(best[column], confidence[entry])
                    summed[column] += confidence[entry] * counts[path]
        _compress(best, 1000)
        _compress(summed, 1000)
    return result


@inlined
def _compress(values: Array, scale: float) -> None:
    for at in range(0, len(values), LANES):
        live = nonzero(load_first(values, at, len(values) - at))
        while live:
            index, live = at + lowest_bit(live), live & (live - ONE)
            values[index] = np.log1p(values[index] * np.float32(scale)) / 2


@njit(cache=True, parallel=True, nogil=True)
def votes(starts: Array, edges: Array, peers: Array, pairs: Array, relations: int) -> Array:
    """[2, B, relations - 1]: on a log scale, the weight of each end's peers that hold a relation with the other end.

    `peers` [entities, K, 2] are entities in rising order, with weights in 65,536ths. Entity 0 fills a row up.
    """
    result = np.empty((2, len(pairs), relations - 1), np.float32)
    for row in prange(len(pairs)):
        for side in range(2):
            other, shares = pairs[row, 1 - side], result[side, row]
            edge, end = starts[other], starts[other + 1]
            clear(shares)
            for slot in range(peers.shape[1]):
                peer, weight = peers[pairs[row, side], slot, 0], peers[pairs[row, side], slot, 1]
                edge = _first_at_least(edges, edge, end, peer)
                while edge < end and edges[edge, 0] == peer:
                    relation, backwards = divmod(edges[edge, 1], 2)
                    if backwards != side and relation < relations:
                        shares[relation - 1] += weight
                    edge += 1
            _compress(shares, 1 / 650)
    return result


@njit(cache=True, nogil=True)
def strongest(starts: Array, columns: Array, values: Array, first_row: int, kept: int) -> Array:
    """[rows, kept, 2]: as `peers` above, from the largest values off the diagonal in some rows of a sparse matrix."""
    result = np.zeros((len(starts) - 1, kept, 2), np.int32)
    for row in range(len(result)):
        best, chosen, weakest = np.zeros(kept), np.zeros(kept, np.int64), 0
        for entry in range(starts[row], starts[row + 1]):
            if values[entry] > best[weakest] and columns[entry] != first_row + row:
                best[weakest], chosen[weakest] = values[entry], columns[entry]
                weakest = int(best.argmin())
        scale = 65536 / max(best.sum(), 1e-30)
        for place, slot in enumerate(np.argsort(chosen)):
            result[row, place, 0], result[row, place, 1] = chosen[slot], best[slot] * scale
    return result
