"""A relation as a vector, made from its description, its example pairs and its relatives in the tree."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_RARE = -7.0
"""The logit that a relation begins with."""


class RelationVectors(nn.Module):
    """A vector has a weight for each feature of a pair, and then a bias. K relations were seen in pretraining."""

    meanings: Tensor

    def __init__(self, known: int, width: int, features: int) -> None:
        super().__init__()
        self.register_buffer("meanings", torch.zeros(known, width))
        self.free = nn.Parameter(torch.zeros(known, features + 1))
        self.from_description = nn.Linear(width, features + 1)
        self.from_prototype = nn.Linear(features, features + 1)
        for layer in (self.from_description, self.from_prototype):
            nn.init.normal_(layer.weight, std=0.002)
            nn.init.zeros_(layer.bias)
        self.kinship = nn.Parameter(torch.tensor([1.0, 0.2, 0.5]))
        self.trust = nn.Parameter(torch.zeros(2))

    def known(self) -> Tensor:
        """[K, features + 1]."""
        return _with_prior(self.free + self._described(self.meanings))

    def forward(
        self, meanings: Tensor, siblings: Tensor, prototypes: Tensor, examples: Tensor, relatives: Tensor | None = None
    ) -> Tensor:
        """Vectors for R relations that have no vector of their own.

        `meanings` [R, width] embed the descriptions, and `prototypes` [R, features] are the means of so many
        `examples` [R]. `siblings` [R, K] marks the known relations under the same parent, and `relatives` those that
        may lend their vectors. Each relation borrows from its siblings, and from those with a like description.
        """
        sharpness, sibling_bonus, loan = self.kinship
        closeness = 10 * (sharpness * meanings @ self.meanings.T + sibling_bonus * siblings)
        lenders = (self.free + self._described(self.meanings)).detach()
        weights = closeness.softmax(-1) if relatives is None else closeness.masked_fill(~relatives, -1e4).softmax(-1)
        borrowed = loan * weights @ lenders
        if relatives is not None:
            borrowed = borrowed * relatives.any(-1, keepdim=True)
        share = (examples / (examples + self.trust[0].exp()))[:, None]
        by_words = (self._described(meanings) + borrowed) * (1 - share * self.trust[1].sigmoid())
        return _with_prior(by_words + share * self.from_prototype(prototypes) / 4)

    def _described(self, meanings: Tensor) -> Tensor:
        return self.from_description(2 * meanings)


def _with_prior(vectors: Tensor) -> Tensor:
    return torch.cat([vectors[:, :-1], vectors[:, -1:] + _RARE], dim=1)


def relation_logits(features: Tensor, vectors: Tensor) -> Tensor:
    """In float32 whatever the precision around it, since scores are ranked."""
    with torch.autocast(features.device.type, enabled=False):
        return functional.linear(features.float(), vectors[:, :-1].float(), vectors[:, -1].float())


def inverted(vectors: Tensor) -> Tensor:
    """The same relations, read from tail to head."""
    return torch.cat([vectors[..., :-1].roll(vectors.shape[-1] // 2, -1), vectors[..., -1:]], dim=-1)
