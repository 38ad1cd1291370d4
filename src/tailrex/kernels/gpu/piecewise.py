"""Look-up, convolution, ReLU and piecewise maximum in one kernel, and the backward pass from the winning tokens.

The kernels read each sentence where it lies among the packed words, so no shape depends on the number of tokens, and
nothing with a row per token is ever stored. A sentence is a row of four numbers: the offset of its first EDGE, its
length without the EDGEs, and its two anchors. Letters are those of `kernels/piecewise.py`.
"""

# Triton takes an annotation on a kernel's parameter as an instruction, so most have none.
# ruff: noqa: ANN001, ANN202
# mypy: allow-untyped-defs

from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from tailrex.kernels import piecewise

_WINDOW = tl.constexpr(piecewise.WINDOW)
_TOKENS, _FILTERS, _COLUMNS = tl.constexpr(32), tl.constexpr(128), tl.constexpr(64)
"""The sides of a tile."""
_LAUNCH = {"num_stages": 1}
"""The loops are too short for a pipeline, whose buffers would leave room for few programs at a time."""
_SHARES = 128
"""The weight's gradient is summed over this many shares of the sentences."""


class Sizes(NamedTuple):
    word: tl.constexpr
    place: tl.constexpr
    reach: tl.constexpr
    filters: tl.constexpr
    segments: tl.constexpr
    half: tl.constexpr
    """Multiply in bfloat16. Sums stay float32."""


class Pooling(torch.autograd.Function):
    """[S, G * F]. The gradient of `vectors`, the whole table of words, is dense, with zeros in the rows not read."""

    @staticmethod
    def forward(context: Any, *given: Any) -> Tensor:
        vectors, places, weight, bias, words, sentences, segments, half = given
        sizes = Sizes(
            *map(tl.constexpr, (vectors.shape[1], places.shape[2], places.shape[1], len(weight), segments, half))
        )
        best = weight.new_empty(len(sentences), segments * len(weight))
        winners = torch.empty_like(best, dtype=torch.int16)
        grid = len(sentences), triton.cdiv(len(weight), _FILTERS.value)
        _forward[grid](vectors, places, weight, bias, words, sentences, best, winners, sizes, **_LAUNCH)
        context.save_for_backward(vectors, places, weight, words, sentences, winners)
        context.sizes = sizes
        return best

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        vectors, places, weight, words, sentences, winners = context.saved_tensors
        slopes, sizes = gradient.contiguous() * (winners >= 0), context.sizes
        d_vectors, d_places, d_weight = map(torch.zeros_like, (vectors, places, weight))
        blocks = triton.cdiv(weight.shape[1] // piecewise.WINDOW, _COLUMNS.value)
        common = words, sentences, slopes, winners
        _to_inputs[len(sentences), blocks](d_vectors, d_places, weight, *common, sizes, **_LAUNCH)
        grid = min(len(sentences), _SHARES), triton.cdiv(len(weight), _FILTERS.value), piecewise.WINDOW * blocks
        _to_weight[grid](vectors, places, d_weight, *common, len(sentences), sizes, **_LAUNCH)
        return d_vectors, d_places, d_weight, slopes.view(-1, len(weight)).sum(0), None, None, None, None


@triton.jit
def _forward(vectors, places, weight, bias, words, sentences, best, winners, sizes):
    row, filters = tl.program_id(0), tl.program_id(1) * _FILTERS + tl.arange(0, _FILTERS)
    sentence, segments = _sentence(sentences, row), tl.arange(0, 4)[None, :]
    _, length, head, tail = sentence
    shift = tl.load(bias + filters, filters < sizes.filters, 0.0)[:, None]
    largest, winner = tl.full((_FILTERS, 4), 0.0, tl.float32), tl.full((_FILTERS, 4), -1, tl.int32)
    for first in range(0, length, _TOKENS):
        tokens, outputs = first + tl.arange(0, _TOKENS), tl.full((_FILTERS, _TOKENS), 0.0, tl.float32)
        for column in range(0, sizes.word + 2 * sizes.place, _COLUMNS):
            columns = column + tl.arange(0, _COLUMNS)
            for slot in range(_WINDOW):
                at, inside = _in_weight(filters, slot, columns, sizes)
                inputs = _inputs(vectors, places, words, sentence, tokens + slot, columns, sizes)
                outputs = _dot(tl.load(weight + at, inside, 0.0), tl.trans(inputs), outputs, sizes)
        owner = ((tokens > head).to(tl.int32) + (tokens > tail).to(tl.int32)) % sizes.segments
        for segment in tl.static_range(sizes.segments):
            own = ((owner == segment) & (tokens < length))[None, :]
            value, index = tl.max(tl.where(own, outputs + shift, 0.0), 1, return_indices=True)
            better = (segments == segment) & (value[:, None] > largest)
            largest, winner = (
                tl.where(better, value[:, None], largest),
                tl.where(better, first + index[:, None], winner),
            )
    at = (row * sizes.segments + segments) * sizes.filters + filters[:, None]
    inside = (segments < sizes.segments) & (filters[:, None] < sizes.filters)
    tl.store(best + at, largest, inside)
    tl.store(winners + at, winner.to(tl.int16), inside)


@triton.jit
def _to_inputs(d_vectors, d_places, weight, words, sentences, slopes, winners, sizes):
    """All that reaches a token is summed first, so that each of its inputs takes one atomic addition."""
    row, columns = tl.program_id(0), tl.program_id(1) * _COLUMNS + tl.arange(0, _COLUMNS)
    sentence = _sentence(sentences, row)
    for first in range(0, sentence[1] + 2, _TOKENS):
        positions, total = first + tl.arange(0, _TOKENS), tl.full((_TOKENS, _COLUMNS), 0.0, tl.float32)
        for first_filter in range(0, sizes.filters, _FILTERS):
            filters = first_filter + tl.arange(0, _FILTERS)
            for slot in range(_WINDOW):
                at, inside = _in_weight(filters, slot, columns, sizes)
                won = _won(slopes, winners, row, filters, positions - slot, sizes)
                total = _dot(tl.trans(won), tl.load(weight + at, inside, 0.0), total, sizes)
        at_word, is_word, at_place, is_place = _in_tables(words, sentence, positions, columns, sizes)
        tl.atomic_add(d_vectors + at_word, total, is_word & (total != 0), sem="relaxed")
        tl.atomic_add(d_places + at_place, total, is_place & (total != 0), sem="relaxed")


@triton.jit
def _to_weight(vectors, places, d_weight, words, sentences, slopes, winners, count, sizes):
    filters, slot = tl.program_id(1) * _FILTERS + tl.arange(0, _FILTERS), tl.program_id(2) % _WINDOW
    columns = tl.program_id(2) // _WINDOW * _COLUMNS + tl.arange(0, _COLUMNS)
    total = tl.full((_FILTERS, _COLUMNS), 0.0, tl.float32)
    for row in range(tl.program_id(0), count, tl.num_programs(0)):
        sentence = _sentence(sentences, row)
        for first in range(0, sentence[1], _TOKENS):
            tokens = first + tl.arange(0, _TOKENS)
            inputs = _inputs(vectors, places, words, sentence, tokens + slot, columns, sizes)
            total = _dot(_won(slopes, winners, row, filters, tokens, sizes), inputs, total, sizes)
    at, inside = _in_weight(filters, slot, columns, sizes)
    tl.atomic_add(d_weight + at, total, inside, sem="relaxed")


@triton.jit
def _sentence(sentences, row):
    at = sentences + 4 * row
    return tl.load(at), tl.load(at + 1).to(tl.int32), tl.load(at + 2).to(tl.int32), tl.load(at + 3).to(tl.int32)


@triton.jit
def _in_tables(words, sentence, positions, columns, sizes):
    """[positions, columns]: offsets into the word vectors and where they apply, then the same for the places."""
    start, length, head, tail = sentence
    positions, columns = positions[:, None], columns[None, :]
    inside, side = positions < length + 2, (columns >= sizes.word + sizes.place).to(tl.int32)
    word = tl.load(words + start + positions, inside, 0).to(tl.int64)
    place = side * sizes.reach + sizes.reach // 2 + positions - 1 - tl.where(side == 1, tail, head)
    is_place = inside & (columns >= sizes.word) & (columns < sizes.word + 2 * sizes.place)
    at_place = (place - side) * sizes.place + columns - sizes.word
    return word * sizes.word + columns, inside & (columns < sizes.word), at_place, is_place


@triton.jit
def _inputs(vectors, places, words, sentence, positions, columns, sizes):
    at_word, is_word, at_place, is_place = _in_tables(words, sentence, positions, columns, sizes)
    return tl.load(vectors + at_word, is_word, 0.0) + tl.load(places + at_place, is_place, 0.0)


@triton.jit
def _in_weight(filters, slot, columns, sizes):
    filters, columns, width = filters[:, None], columns[None, :], sizes.word + 2 * sizes.place
    return (filters * _WINDOW + slot) * width + columns, (filters < sizes.filters) & (columns < width)


@triton.jit
def _won(slopes, winners, row, filters, tokens, sizes):
    """[filters, tokens]: the slope of each maximum at the token that won it, and zeros elsewhere."""
    total, inside = tl.full((_FILTERS, _TOKENS), 0.0, tl.float32), filters[:, None] < sizes.filters
    for segment in tl.static_range(sizes.segments):
        at = (row * sizes.segments + segment) * sizes.filters + filters[:, None]
        total += tl.where(tl.load(winners + at, inside, 0) == tokens[None, :], tl.load(slopes + at, inside, 0.0), 0.0)
    return total


@triton.jit
def _dot(left, right, total, sizes):
    if sizes.half:
        total = tl.dot(left.to(tl.bfloat16), right.to(tl.bfloat16), total)
    else:  # three products on the tensor cores, which are about as exact as float32
        total = tl.dot(left, right, total, input_precision="tf32x3")
    return total
