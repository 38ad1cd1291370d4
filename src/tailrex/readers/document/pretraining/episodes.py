"""Teach the reader to treat each relation as a new one, of which it has a description and perhaps some examples."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from tailrex.data.documents import Relation
from tailrex.readers.document.encoders import Encoder
from tailrex.readers.document.relations import RelationVectors

_EXAMPLES = (0, 0, 0, 0, 1, 2, 5, 15, 50)
_REMEMBERED = 64


class Episodes:
    """`taught` [K] marks the relations that training sees."""

    def __init__(
        self,
        module: RelationVectors,
        encoder: Encoder,
        relations: Sequence[Relation],
        wordings: Sequence[Sequence[str]],
        taught: Tensor,
    ) -> None:
        self._module, device = module, module.free.device
        self._meanings = encoder.meanings([text for each in wordings for text in each]).to(device)
        self._counts = torch.tensor(list(map(len, wordings)), device=device)
        self._firsts = self._counts.cumsum(0) - self._counts
        module.meanings.copy_(self._meanings[self._firsts])
        alike = [[bool(one.parent) and one.parent == other.parent for other in relations] for one in relations]
        self._siblings = torch.tensor(alike, device=device)
        self._relatives = (taught & ~torch.eye(len(relations), dtype=torch.bool)).to(device)
        self._choices = torch.tensor(_EXAMPLES, device=device)
        self._pairs = torch.zeros(len(relations), _REMEMBERED, module.from_prototype.in_features, device=device)

    def vectors(self) -> Tensor:
        count, device = len(self._counts), self._counts.device
        wording, parent, loan = torch.rand(3, count, device=device)
        meanings = self._meanings[self._firsts + (wording * self._counts).long().clamp(max=self._counts - 1)]
        # Noise stands for the wordings that pretraining does not have.
        meanings = functional.normalize(meanings + 0.4 * functional.normalize(torch.randn_like(meanings)))
        wanted = self._choices[torch.randint(len(_EXAMPLES), (count,), device=device)]
        taken = torch.rand(count, _REMEMBERED, device=device).argsort(1) < wanted[:, None]
        taken &= self._pairs[..., 0] != 0
        examples = taken.sum(1).float()
        prototypes = (self._pairs * taken[..., None]).sum(1) / examples.clamp(min=1)[:, None]
        siblings, relatives = self._siblings & (parent < 0.5)[:, None], self._relatives & (loan < 0.8)[:, None]
        with torch.autocast(device.type, enabled=False):
            return self._module(meanings, siblings, prototypes, examples, relatives)

    def remember(self, features: Tensor, truth: Tensor) -> None:
        pair, relation = (truth > 0.8).nonzero(as_tuple=True)
        self._pairs[relation, torch.randint_like(relation, _REMEMBERED)] = features[pair].float()
