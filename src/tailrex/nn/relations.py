"""An output layer whose weights relations share."""

import re
from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.embeddings.knowledge import Knowledge
from tailrex.nn.linear import linear


def facts_per_relation(knowledge: Knowledge) -> Tensor:
    return torch.tensor(np.bincount(knowledge.arrays["facts"][:, 1], minlength=len(knowledge.relations))[1:]).float()


class RelationLayer(nn.Module):
    """[N, size] to logits [N, R - 1]. A relation's row is its own vector, plus those of its ancestors and its words."""

    parts: Tensor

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
        parts = torch.tensor([[row.get(part, 0.0) for part in common] for row in shared])
        self.register_buffer("parts", parts.view(len(names), len(common)), persistent=False)
        self.vectors = nn.Parameter(0.02 * torch.randn(len(names) + len(common), size))
        self.bias = nn.Parameter(((facts_per_relation(knowledge) + 0.5) / len(knowledge.arrays["pairs"])).log())

    def forward(self, hidden: Tensor) -> Tensor:
        own, shared = self.vectors.tensor_split([len(self.bias)])
        return linear(hidden, own + self.parts @ shared, self.bias)
