"""The negative-sampling update that skip-gram and both orders of LINE share.

Node n lies in part `n % parts`, where `parts` is a power of two. A table holds one part after the other, since rows at
such a stride would all compete for a few sets of the cache.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.core import cgutils
from numba.extending import intrinsic

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, address, aligned, load, splat, store, total

NEGATIVES = 5
GROUP = 8
"""The most edges that take one step together, against the same negatives."""
_SCORES = NEGATIVES + 1
_LINE_FLOATS = 16


@njit(cache=True, nogil=True)
def group_by_block(edges: Array, rows: Array, parts: int) -> tuple[Array, Array]:
    """Edges [E, 2] as the `rows` of their nodes, sorted by the parts of both ends, and where each block starts."""
    last, starts = parts - 1, np.zeros(parts * parts + 1, np.int64)
    for edge in range(len(edges)):
        starts[np.uint32((edges[edge, 0] & last) * parts + (edges[edge, 1] & last) + 1)] += 1
    starts = np.cumsum(starts)
    ends, grouped = starts.astype(np.uint32), np.empty((len(edges), 2), np.uint32)
    for edge in range(len(edges)):
        source, target = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1])
        block = np.uint32((source & last) * parts + (target & last))
        place = ends[block]
        grouped[place, 0], grouped[place, 1], ends[block] = rows[source], rows[target], place + 1
    return grouped, starts


@njit(cache=True, parallel=True, nogil=True)
def train_edges(
    vectors: Array, contexts: Array, edges: Array, starts: Array, noise: Array, groups: Array, rate: float, seed: int
) -> None:
    """SGD in place, on the result of `group_by_block`. `contexts` may be `vectors` itself.

    `noise[part]` lists rows of that part, a power of two of them, as negatives for its targets, and `groups[part]`
    edges share each draw. Each round pairs the parts off, so no two threads touch one row and the result is the same
    on any number.
    """
    parts = len(noise)
    for mix in range(parts):
        lower = np.flatnonzero(np.arange(parts) <= np.arange(parts) ^ mix)
        for task in prange(len(lower)):
            for turn in range(2 if mix else 1):
                source_part = lower[task] ^ (mix * turn)
                part = source_part ^ mix
                start, end = starts[source_part * parts + part], starts[source_part * parts + part + 1]
                cursor = seed + start * NEGATIVES
                _train_block(vectors, contexts, edges[start:end], noise[part], cursor, groups[part], np.float32(rate))


@njit(cache=True, error_model="numpy")
def _train_block(
    vectors: Array, contexts: Array, edges: Array, noise: Array, cursor: int, group: int, rate: np.float32
) -> None:
    width, last = vectors.shape[1], len(noise) - 1
    negatives, steps = np.empty(NEGATIVES, np.int64), np.zeros(GROUP * _SCORES, np.float32)
    labels = (np.arange(len(steps)) % _SCORES == NEGATIVES).astype(np.float32)
    before = aligned(GROUP * LANES)
    for first in range(0, len(edges), group):
        size = min(group, len(edges) - first)
        for sample in range(NEGATIVES):
            negatives[sample] = noise[np.uint64((cursor + sample) & last)] * width
            _prefetch_row(contexts, noise[np.uint64((cursor + NEGATIVES + sample) & last)])
        cursor += NEGATIVES

        for member in range(size):
            edge, ahead = np.uint64(first + member), np.uint64(min(first + member + group, len(edges) - 1))
            _prefetch_row(vectors, edges[ahead, 0])
            _prefetch_row(contexts, edges[ahead, 1])
            source = edges[edge, 0] * width
            for sample in range(_SCORES):
                other = negatives[sample] if sample < NEGATIVES else edges[edge, 1] * width
                products = load(vectors, source) * load(contexts, other)
                for column in range(LANES, width, LANES):
                    products = products + load(vectors, source + column) * load(contexts, other + column)
                steps[np.uint64(member * _SCORES + sample)] = total(products)

        for score in range(GROUP * _SCORES):
            steps[score] = rate * (labels[score] - _sigmoid(steps[score]))

        for column in range(0, width, LANES):
            for member in range(size):
                edge = np.uint64(first + member)
                source, target = edges[edge, 0] * width + column, edges[edge, 1] * width + column
                own, context = load(vectors, source), load(contexts, target)
                step = splat(steps[np.uint64(member * _SCORES + NEGATIVES)])
                moved = own + step * context
                store(before, member * LANES, own)
                store(contexts, target, context + step * own)
                for sample in range(NEGATIVES):
                    step = splat(steps[np.uint64(member * _SCORES + sample)])
                    moved = moved + step * load(contexts, negatives[sample] + column)
                store(vectors, source, moved)
            for sample in range(NEGATIVES):
                moved = load(contexts, negatives[sample] + column)
                for member in range(size):
                    moved = moved + splat(steps[np.uint64(member * _SCORES + sample)]) * load(before, member * LANES)
                store(contexts, negatives[sample] + column, moved)


@njit(cache=True, inline="always", error_model="numpy")
def _sigmoid(score: np.float32) -> np.float32:
    """Within 0.0001, by a Padé approximant of tanh. Unlike a table or `exp`, it runs in vector registers."""
    half = min(np.float32(4.97), max(np.float32(-4.97), score * np.float32(0.5)))
    square = half * half
    above = ((square + np.float32(378)) * square + np.float32(17325)) * square + np.float32(135135)
    below = ((np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)) * square + np.float32(135135)
    return np.float32(0.5) + np.float32(0.5) * half * above / below


@njit(cache=True, inline="always")
def _prefetch_row(table: Array, row: int) -> None:
    """Its first block. The CPU follows a longer row by itself."""
    for column in range(0, LANES, _LINE_FLOATS):
        _prefetch(table, row * table.shape[1] + column)


@intrinsic
def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item, number = builder.bitcast(address(context, builder, array, *values), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [item, number(0), number(3), number(1)])  # to read, into the nearest data cache

    return types.void(array, types.intp), build
