"""Passages padded into tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tailrex.readers.document.passages import PADDED_TO, Passage

NUMBERS = 64
"""Entities of a passage are told apart by a number, which starts again after this many."""


class Batch(NamedTuple):
    """B passages of L tokens, the encoder's opening and closing ones included, and E entities."""

    ids: Tensor
    real: Tensor
    """[B, L]: not padding."""
    shapes: Tensor
    sentences: Tensor
    """[B, L]: counted from the passage's first."""
    kinds: Tensor
    """[B, L]: 0 outside a mention, else 1 + twice the entity's kind, + 1 within the mention."""
    numbers: Tensor
    """[B, L]: 0 outside a mention."""
    starts: Tensor
    """[B, E, L]: the first token of each of an entity's mentions."""
    covered: Tensor
    """[B, E, L]: all their tokens."""

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(tensor.to(device, non_blocking=True) for tensor in self)


def padded_length(passage: Passage) -> int:
    return -(-(len(passage.ids) + 2) // PADDED_TO) * PADDED_TO


def collate(passages: Sequence[Passage], ends: Sequence[int], rng: np.random.Generator | None = None) -> Batch:
    """`ends` are the ids of the opening and closing tokens. `rng` numbers the entities at random, for training."""
    size = len(passages), max(map(padded_length, passages))
    ids, shapes, sentences, kinds, numbers = np.zeros((5, *size), np.int64)
    real = np.zeros(size, bool)
    starts, covered = np.zeros((2, size[0], max(len(each.entities) for each in passages), size[1]), bool)
    for row, passage in enumerate(passages):
        end = len(passage.ids) + 1
        ids[row, : end + 1] = [ends[0], *passage.ids.tolist(), ends[1]]
        real[row, : end + 1] = True
        shapes[row, 1:end] = passage.shapes
        sentences[row, 1:end] = passage.sentence_rows
        sentences[row, end:] = sentences[row, end - 1]
        order = np.arange(NUMBERS) if rng is None else rng.permutation(NUMBERS)
        for entity, first, last, _ in passage.mentions.tolist():
            tokens = slice(first + 1, last + 1)
            kinds[row, tokens], numbers[row, tokens] = 2 + 2 * passage.kinds[entity], 1 + order[entity % NUMBERS]
            kinds[row, first + 1] -= 1
            starts[row, entity, first + 1] = covered[row, entity, tokens] = True
    return Batch._make(map(torch.from_numpy, (ids, real, shapes, sentences, kinds, numbers, starts, covered)))
