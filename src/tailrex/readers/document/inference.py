"""Run the network over passages, in batches of like length."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

import torch

from tailrex.readers.document.batch import Batch, collate, padded_length
from tailrex.readers.document.passages import Passage
from tailrex.readers.document.precision import reduced_precision

Result = TypeVar("Result")

_CPU_TOKENS = 1024
_GPU_TOKENS = 32768


def map_passages(
    work: Callable[[Batch], Sequence[Result]], passages: Sequence[Passage], ends: Sequence[int], device: torch.device
) -> list[Result]:
    """`work` gives a result for each passage of a batch. They come back in the order of `passages`."""
    results: dict[int, Result] = {}
    for rows in _batches(passages, _CPU_TOKENS if device.type == "cpu" else _GPU_TOKENS):
        with torch.inference_mode(), reduced_precision(device, device.type != "cpu"):
            results.update(zip(rows, work(collate([passages[row] for row in rows], ends).to(device)), strict=True))
    return [results[row] for row in range(len(passages))]


def _batches(passages: Sequence[Passage], tokens: int) -> Iterator[list[int]]:
    lengths = [padded_length(each) for each in passages]
    order = sorted(range(len(passages)), key=lambda row: (lengths[row], len(passages[row].entities)))
    for length, alike in groupby(order, lengths.__getitem__):
        rows, size = list(alike), max(tokens // length, 1)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
