"""An output layer whose weights relations share."""

import re
from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data import ragged
from tailrex.embeddings.knowledge import Knowledge
from tailrex.nn.lists import FixedLists, Lists
from tailrex.nn.operations import Layer


def facts_per_relation(knowledge: Knowledge) -> Tensor:
    return torch.tensor(np.bincount(knowledge.arrays["facts"][:, 1], minlength=len(knowledge.relations))[1:]).float()


class RelationLayer(nn.Module):
    """[N, size] to logits [N, R - 1]. A relation's row is its own vector, plus those of its ancestors and its words."""

    def __init__(self, knowledge: Knowledge, size: int, share: bool) -> None:
        super().__init__()
        names, ancestors = knowledge.relations[1:], knowledge.tree.ancestors[:-1, 1:].T
        shared: list[dict[str, float]] = []
        for name, nodes in zip(names, ancestors, strict=True):
            words = sorted(set(re.findall(r"[^\W_]+", knowledge.descriptions[name].lower())))
            shared.append({word: len(words) ** -0.5 for word in words} | {f"#{node}": 0.5 for node in nodes})
        common = [
            part for part, users in Counter(part for row in shared for part in row).items() if users > 1 and share
        ]
        number = {part: index for index, part in enumerate(common, len(names))}
        rows = [
            {own: 1.0} | {number[part]: weight for part, weight in row.items() if part in number}
            for own, row in enumerate(shared)
        ]
        ids, weights = map(np.array, zip(*(entry for row in rows for entry in row.items()), strict=True))
        self.rows = FixedLists(Lists.of(ids, ragged.offsets_of(np.array([len(row) for row in rows])), weights))
        self.vectors = nn.Parameter(0.02 * torch.randn(len(names) + len(common), size))
        self.bias = nn.Parameter(((facts_per_relation(knowledge) + 0.5) / len(knowledge.arrays["pairs"])).log())

    @property
    def layer(self) -> Layer:
        return Layer(self.vectors, self.bias, self.rows.lists)
