"""Index arithmetic for ragged data: one flat array, and offsets that mark where each row starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def offsets_of(sizes: Array) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def owners(offsets: Array) -> Array:
    """The row that each flat position belongs to."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def ranges(starts: Array, sizes: Array) -> tuple[Array, Array]:
    """The runs `start, start + 1, ...` of the given sizes, end to end, and their offsets."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes), offsets


def select(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The flat positions of the given rows, and their new offsets."""
    starts = offsets[rows]
    return ranges(starts, offsets[rows + 1] - starts)


def spaced(starts: Array, sizes: Array, limit: int, rng: np.random.Generator | None = None) -> tuple[Array, Array]:
    """As `ranges`, with a longer run cut to `limit` evenly spaced items. With `rng`, all are equally likely to stay."""
    kept = np.minimum(sizes, limit)
    rank, offsets = ranges(np.zeros_like(starts), kept)
    row, shift = owners(offsets), np.zeros_like(sizes) if rng is None else rng.integers(sizes)
    return starts[row] + (rank * sizes[row] + shift[row]) // kept[row], offsets


def sample_rows(offsets: Array, limit: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Flat positions of at most `limit` random items of each row, in their own order, and the new offsets."""
    sizes = np.diff(offsets)
    shuffled = np.argsort(owners(offsets) + rng.random(offsets[-1]), kind="stable")
    kept, new_offsets = ranges(offsets[:-1], np.minimum(sizes, limit))
    return np.sort(shuffled[kept]), new_offsets


def cut(totals: Array, most: int, most_rows: int) -> list[slice]:
    """Runs of at most `most_rows` rows whose sizes, given as running `totals`, sum to at most `most`, or one row."""
    parts, start = [], 0
    while start < len(totals) - 1:
        fitting = int(np.searchsorted(totals, totals[start] + most, side="right")) - 1
        parts.append(slice(start, max(start + 1, min(fitting, start + most_rows))))
        start = parts[-1].stop
    return parts
