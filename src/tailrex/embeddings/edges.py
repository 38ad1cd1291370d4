"""Node vectors from a stream of edges, by negative sampling."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tailrex.data.ragged import Array
from tailrex.kernels.negative_sampling import GROUP, group_by_block, train_edges
from tailrex.kernels.sampling import draw
from tailrex.kernels.simd import aligned, whole_blocks
from tailrex.kernels.threads import share_threads
from tailrex.progress import track

Sampler = Callable[[int, np.random.Generator], Array]
"""Gives the edges [E, 2] of a step. Several threads call it at once."""

_PARTS, _NODES_PER_PART = 16, 512
"""A thread works on two parts at a time. So up to 8 threads give one result, and more cut the nodes finer."""
_LEAST_NOISE, _NOISE_PER_NODE = 2**16, 8
_STEPS_AT_ONCE = 8


def embed_edges(
    sample: Sampler,
    rates: Array,
    frequency: Array,
    size: int,
    rng: np.random.Generator,
    description: str,
    *,
    shared: bool = False,
) -> Array:
    """[nodes, size] vectors, from a sample of edges at each of the `rates`.

    Negatives are drawn by `frequency` to the power 0.75. Number the nodes by falling frequency, so that the parts that
    threads work on weigh alike. With `shared`, targets use the sources' table instead of one of their own.
    """
    threads, nodes = share_threads(), len(frequency)
    wanted = max(_PARTS, _power_of_two(2 * threads))
    parts = min(wanted, 1 << max(0, int(np.count_nonzero(frequency) // _NODES_PER_PART).bit_length() - 1))
    members, rows = [np.arange(part, nodes, parts) for part in range(parts)], np.empty(nodes, np.uint32)
    rows[np.concatenate(members)] = np.arange(nodes)
    vectors = padded((rng.random((nodes, size), np.float32) - 0.5) / size)
    contexts = vectors if shared else padded(np.zeros_like(vectors))
    length = _power_of_two(max(_LEAST_NOISE, _NOISE_PER_NODE * nodes // parts))
    weights = frequency**0.75
    noise = np.stack([draw(rows[own], weights[own], length, rng) for own in members])
    groups = np.array([min(_group_size(weights[own]), parts) for own in members])  # small data can afford single steps

    def sweeps(step: int, own_rng: np.random.Generator) -> list[tuple[Array, Array]]:
        """A block gets about one edge per node of a part. With more, vectors fit whichever part they met last."""
        edges = sample(step, own_rng)
        pieces = np.array_split(edges, len(edges) // (nodes * parts) + 1 if parts > 1 else 1)
        return [group_by_block(piece, rows, parts) for piece in pieces]

    # Sampling and training take turns, since training's threads wait for each other and so need a core each.
    with ThreadPoolExecutor(at_once := min(threads, _STEPS_AT_ONCE)) as pool:
        for first in track(range(0, len(rates), at_once), description):
            steps = range(first, min(first + at_once, len(rates)))
            for step, pieces in zip(steps, list(pool.map(sweeps, steps, rng.spawn(len(steps)))), strict=True):
                for piece in pieces:
                    train_edges(vectors, contexts, *piece, noise, groups, rates[step], int(rng.integers(length)))
    return vectors[rows, :size]


def _group_size(weights: Array) -> int:
    """A node that is drawn many times in a group would overshoot, and its vector grow without bound."""
    return min(int(2 * weights.sum() / weights.max()), GROUP)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def padded(rows: Array) -> Array:
    """A copy laid out for the kernels. The added columns are zeros, and training leaves them so."""
    table = aligned(len(rows) * whole_blocks(rows.shape[1])).reshape(len(rows), -1)
    table[:, : rows.shape[1]], table[:, rows.shape[1] :] = rows, 0
    return table


def unit(vectors: Array) -> Array:
    """Rows scaled to length 1. Rows of zeros stay so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
