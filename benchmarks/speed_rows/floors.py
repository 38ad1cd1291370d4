"""Each kernel's time in real training and scoring, beside the least that its arithmetic or its bytes allow."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from numba import njit, prange
from peers.measure import timed

import tailrex
from speed_rows.bench import CORES, Bench, figure, quickest, sample, table, times
from tailrex.data.ragged import Array
from tailrex.kernels import (
    adam,
    channels,
    dense,
    lexical,
    mixing,
    negative_sampling,
    piecewise,
    pooling,
    tokens,
    transe,
    windows,
)
from tailrex.kernels.simd import LANES, aligned, load, splat, total
from tailrex.systems.settings import Preset

PRESET = Preset()
_WINDOW = piecewise.WINDOW
_STEPS = 2**22

Work = tuple[float, float]
"""Floating-point operations, without those on padding or zeros, and bytes that must be read or written."""


def _bytes(*values: Any) -> int:
    return sum(value.nbytes for value in values if isinstance(value, np.ndarray))


def _forward(found: tuple[Array, Array], _: Array, distinct: Array, *rest: Any) -> Work:
    # The projection of each distinct word; and for each token a sum, a comparison and a choice.
    per_filter = 2 * _WINDOW * len(distinct) * PRESET.word_size + (_WINDOW + 3) * len(rest[2])
    return found[0].shape[2] * per_filter, 4 * len(distinct) * PRESET.word_size + _bytes(*found, *rest)


def _backward(_: None, gradient: Array, winners: Array, *rest: Array) -> Work:
    live = np.count_nonzero((winners >= 0) & (gradient != 0))
    return 4 * live * _WINDOW * (PRESET.word_size + 2 * PRESET.place_size), _bytes(gradient, winners, *rest)


def _adam(_: None, jobs: Array, *rest: Any) -> Work:
    numbers = int(jobs[:, 4] @ (jobs[:, 6] - jobs[:, 5]))
    return 13 * numbers, 7 * 4 * numbers


def _layer(result: Array, left: Array, right: Array, *rest: Any) -> Work:
    return 2 * np.count_nonzero(left) * result.shape[1], _bytes(result, left, right)


def _layer_gradients(found: list[Array], gradient: Array, inputs: Array, weight: Array, wanted: Array) -> Work:
    slopes = np.count_nonzero(gradient)
    of_weight = min(slopes * inputs.shape[1], np.count_nonzero(inputs) * gradient.shape[1])
    return 2 * (of_weight + slopes * np.diff(wanted).sum()), _bytes(*found, gradient, inputs, weight)


def _shared_network(result: Array, where: Array, layers: tuple[Array, ...], _: Array) -> Work:
    return 2 * layers[0].size * result.size, (len(where) + 1) * result.nbytes


def _edges(_: None, vectors: Array, contexts: Array, edges: Array, *rest: Any) -> Work:
    operations = 6 * PRESET.word_size * (negative_sampling.NEGATIVES + 1) * len(edges)
    return operations, _bytes(vectors, contexts, edges)


def _pooled(result: Array, weights: Array, other: Array, _: Array) -> Work:
    return 2 * weights.size * result.shape[-1], _bytes(result, weights, other)


def _mixing(result: Array, weights: Array, logits: Array, _: Array) -> Work:
    exponential = 20
    return (2 * len(logits) + exponential * len(result)) * logits.shape[1] ** 2, _bytes(result, weights, logits)


KERNELS: dict[str, tuple[Any, Callable[..., Work]]] = {
    "Convolution and pooling": (piecewise.forward, _forward),
    "Its backward pass": (piecewise.backward, _backward),
    "Layers that skip zeros": (dense.affine, _layer),
    "Their gradients": (dense.layer_gradients, _layer_gradients),
    "The network that relations share": (channels.forward, _shared_network),
    "Adam": (adam.step, _adam),
    "Pooling a bag in training": (pooling.weighted_sums, _pooled),
    "The gradient of its sentences": (pooling.weighted_rows, _pooled),
    "Attention at test time": (mixing.own_probabilities, _mixing),
    "Negative sampling": (negative_sampling.train_edges, _edges),
    "TransE": (transe.train_triples, lambda _, *given: (6 * PRESET.transe_size * len(given[2]), _bytes(*given))),
    "Tokenising": (tokens.read, lambda result, _, offsets, *rest: (0, offsets[-1] - offsets[0] + _bytes(*result))),
    "Packing a batch": (windows.pack, lambda result, *given: (0, 2 * _bytes(*result))),
    "Lexical features": (lexical.features, lambda result, *given: (0, _bytes(*given, *result))),
}


def floors(bench: Bench) -> str:
    def work(pairs: int) -> None:
        train, settings = sample(bench, "train", pairs), {"word_budget": 200 * pairs, "pretrain_epochs": 0}
        settings |= {"members": 1}  # side by side, a kernel would have only its share of the cores
        for preset in ("lekan", "fast", "mintz"):
            given = {"kg": bench.wikifb / "kg.tsv.xz", "settings": settings, "epochs": 1, "device": "cpu"}
            tailrex.train(train, preset=preset, **given).predict(train)

    work(300)  # loads the kernels
    calls: dict[str, list[tuple[float, ...]]] = {name: [] for name in KERNELS}
    with ExitStack() as patches:
        for name, (kernel, count) in KERNELS.items():
            for module in [module for key, module in sys.modules.items() if key.startswith("tailrex.")]:
                for alias in [alias for alias, value in vars(module).items() if value is kernel]:
                    patches.enter_context(patch.object(module, alias, _counted(kernel, count, calls[name])))
        work(bench.size(16_384, 300))

    flops, bandwidth, lines = peak_flops(), peak_bandwidth(), []
    for name, each in calls.items():
        seconds, operations, moved = np.sum(each, axis=0)
        floor, bound = max((operations / flops, "arithmetic"), (moved / bandwidth, "memory"))
        lines.append([name, figure(1000 * seconds), figure(1000 * floor), bound, times(seconds / floor)])
    machine = f"{CORES} cores reach {flops / 1e9:,.0f} GFLOP/s in float32, and read {bandwidth / 1e9:,.0f} GB/s."
    return f"{table(['Kernel', 'Milliseconds', 'Floor', 'Set by', 'Room'], lines)}\n\n{machine}"


def _counted(kernel: Any, count: Callable[..., Work], calls: list[tuple[float, ...]]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        result, seconds = timed(kernel, *arguments)
        calls.append((seconds, *count(result, *arguments)))
        return result

    return call


def peak_flops() -> float:
    """The better of multiply-adds in registers and a matrix product, since a narrow CPU lacks the registers."""
    square = torch.ones(1024, 1024)
    product = 2 * len(square) ** 3 / quickest(torch.mm, square, square, times=5)
    return max(
        product, CORES * _STEPS * 3 * 2 * LANES / quickest(_multiply_add, np.ones((CORES, 3 * LANES), "f"), times=5)
    )


def peak_bandwidth() -> float:
    values = aligned(2**27).reshape(64, -1)
    values[:] = 1
    return values.nbytes / quickest(_read, values, times=5)


@njit(parallel=True)
def _multiply_add(starts: Array) -> None:
    for core in prange(len(starts)):
        first, second, third = load(starts[core], 0), load(starts[core], LANES), load(starts[core], 2 * LANES)
        half = splat(0.5)
        for _ in range(_STEPS):
            first, second, third = first * half + half, second * half + half, third * half + half
        starts[core, 0] = total(first + second + third)


@njit(parallel=True)
def _read(rows: Array) -> None:
    for row in prange(len(rows)):
        sums = splat(0)
        for column in range(0, rows.shape[1], LANES):
            sums = sums + load(rows, row * rows.shape[1] + column)
        rows[row, 0] = total(sums)
