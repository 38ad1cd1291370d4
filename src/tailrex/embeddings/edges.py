"""Node vectors from a stream of edges, by negative sampling."""

from collections.abc import Iterable

import numpy as np

from tailrex.data.ragged import Array
from tailrex.kernels.negative_sampling import train_edges
from tailrex.kernels.simd import aligned, whole_blocks
from tailrex.kernels.threads import share_threads

_NOISE = 2**18
_PARTS, _NODES_PER_PART = 16, 512
"""A thread works on two parts at a time. So up to 8 threads give one result, and more cut the nodes finer."""


def embed_edges(
    chunks: Iterable[tuple[Array, Array]],
    steps: int,
    frequency: Array,
    size: int,
    rate: float,
    rng: np.random.Generator,
    *,
    shared: bool = False,
) -> Array:
    """[nodes, size] vectors from `steps` chunks of (sources, targets), at a rate that falls linearly to zero.

    Negatives are drawn by `frequency` to the power 0.75. Number the nodes by falling frequency, so that the parts that
    threads work on weigh alike. With `shared`, targets use the sources' table instead of one of their own.
    """
    wanted = max(_PARTS, 1 << (2 * share_threads() - 1).bit_length())
    vectors = padded((rng.random((len(frequency), size), np.float32) - 0.5) / size)
    contexts = vectors if shared else padded(np.zeros_like(vectors))
    parts = min(wanted, 1 << max(0, int(np.count_nonzero(frequency) // _NODES_PER_PART).bit_length() - 1))
    noise = np.stack([part + parts * draw(frequency[part::parts] ** 0.75, _NOISE, rng) for part in range(parts)])
    for step, (sources, targets) in enumerate(chunks):
        train_edges(vectors, contexts, sources, targets, noise, rate * (1 - step / steps), int(rng.integers(_NOISE)))
    return np.ascontiguousarray(vectors[:, :size])


def padded(rows: Array) -> Array:
    """A copy laid out for the kernels. The added columns are zeros, and training leaves them so."""
    table = aligned(len(rows) * whole_blocks(rows.shape[1])).reshape(len(rows), -1)
    table[:, : rows.shape[1]], table[:, rows.shape[1] :] = rows, 0
    return table


def draw(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` indices in proportion to `weights`, in random order, by systematic sampling."""
    cumulative = np.cumsum(weights, dtype=np.float64)
    copies = np.diff(np.floor(cumulative / cumulative[-1] * count + rng.random()).astype(np.int64), prepend=0)
    return rng.permutation(np.repeat(np.arange(len(weights), dtype=np.int32), copies))


def unit(vectors: Array) -> Array:
    """Rows scaled to length 1. Rows of zeros stay so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
