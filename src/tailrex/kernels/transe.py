"""One pass of TransE (Bordes et al. 2013): L1 distance, a margin loss and plain SGD."""

from typing import Any

import numpy as np
from numba import njit

from tailrex.data.ragged import Array
from tailrex.kernels.simd import LANES, load, splat, store, total, where_greater


@njit(cache=True, nogil=True, error_model="numpy")
def train_triples(entities: Array, relations: Array, triples: Array, rivals: Array, margin: float, rate: float) -> None:
    """One step in place for each triple [head, relation, tail] against a corrupted twin. Rows are whole blocks.

    A rival r replaces the head, if it is even, or else the tail, by the entity `r // 2`.
    """
    width, step = entities.shape[1], splat(np.float32(rate))
    for row in range(len(triples)):
        head, relation, tail = triples[row, 0] * width, triples[row, 1] * width, triples[row, 2] * width
        rival, side = (rivals[row] >> 1) * width, rivals[row] & 1
        false_head, false_tail = rival + side * (head - rival), tail + side * (rival - tail)
        excess = splat(0)
        for column in range(0, width, LANES):
            near = _gap(entities, relations, head + column, relation + column, tail + column)
            far = _gap(entities, relations, false_head + column, relation + column, false_tail + column)
            excess = excess + near * _sign(near) - far * _sign(far)
        if total(excess) + margin > 0:
            for column in range(0, width, LANES):
                _move(entities, relations, head + column, relation + column, tail + column, step)
                _move(entities, relations, false_head + column, relation + column, false_tail + column, splat(0) - step)
            for entity in (head, tail, rival):
                _normalise(entities, entity)


@njit(cache=True, inline="always")
def _gap(entities: Array, relations: Array, head: int, relation: int, tail: int) -> Any:
    return load(entities, head) + load(relations, relation) - load(entities, tail)


@njit(cache=True, inline="always")
def _sign(block: Any) -> Any:
    zero = splat(0)
    return where_greater(block, zero, splat(1), where_greater(zero, block, splat(-1), zero))


@njit(cache=True, inline="always")
def _move(entities: Array, relations: Array, head: int, relation: int, tail: int, step: Any) -> None:
    change = step * _sign(_gap(entities, relations, head, relation, tail))
    store(entities, head, load(entities, head) - change)
    store(relations, relation, load(relations, relation) - change)
    store(entities, tail, load(entities, tail) + change)


@njit(cache=True, inline="always", error_model="numpy")
def _normalise(entities: Array, start: int) -> None:
    squares = splat(0)
    for at in range(start, start + entities.shape[1], LANES):
        squares = squares + load(entities, at) * load(entities, at)
    scale = splat(np.float32(1) / np.sqrt(total(squares) + np.float32(1e-12)))
    for at in range(start, start + entities.shape[1], LANES):
        store(entities, at, load(entities, at) * scale)
