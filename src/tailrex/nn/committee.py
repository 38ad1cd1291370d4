"""Several networks that each trained on a different share of the unrelated pairs."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data.folds import Folds
from tailrex.nn.batch import Batch, Scores
from tailrex.nn.network import Network


class Committee(nn.Module):
    """New facts hide among the pairs that training calls unrelated, and a network learns to suppress those it saw.

    So each such pair trains one member only, and is scored by the others. Any other pair is scored by all.
    """

    def __init__(self, members: list[Network], dealt: Folds) -> None:
        super().__init__()
        self.members, self.dealt = nn.ModuleList(members), dealt

    def forward(self, batch: Batch, evidence: bool = False) -> Scores:
        pair, sentence, text, *features = zip(*(member(batch, evidence) for member in self.members), strict=True)
        weights = self._weights(batch)
        if not evidence:
            return Scores(_mixed(pair, weights), None)
        pooled = None if text[0] is None else _mixed(text, weights)
        side_by_side = (torch.cat(parts, dim=1) for parts in features)
        return Scores(_mixed(pair, weights), _mixed(sentence, weights[:, batch.bag]), pooled, *side_by_side)

    def influences(self, batch: Batch) -> dict[str, Tensor]:
        each, weights = [member.influences(batch) for member in self.members], self._weights(batch)  # type: ignore[operator]
        return {source: _mixed([found[source] for found in each], weights) for source in each[0]}

    def _weights(self, batch: Batch) -> Tensor:
        """[members, B, 1]."""
        unseen = self.dealt.of(batch.entities) != np.arange(len(self.members))[:, None]
        return batch.tensor((unseen / unseen.sum(axis=0)).astype(np.float32))[:, :, None]


def _mixed(values: Sequence[Tensor], weights: Tensor) -> Tensor:
    total = values[0] * weights[0]
    for value, weight in zip(values[1:], weights[1:], strict=True):
        total.addcmul_(value, weight)
    return total
