"""PA-TRP's side inputs: features [B, size] of each pair, and the branch that makes logits of them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data.folds import Folds
from tailrex.data.ragged import Array
from tailrex.embeddings.knowledge import Knowledge
from tailrex.embeddings.prototypes import mutual_relations, prototypes
from tailrex.kernels import dense
from tailrex.kernels.threads import share_threads
from tailrex.nn.batch import Batch
from tailrex.nn.linear import Linear
from tailrex.nn.lists import Lists
from tailrex.nn.operations import Layer, Matrix, Operations

_FOLDS = 5


class TypeFeatures(nn.Module):
    """Eq. 10: the mean vector of the head's types, then the tail's. Type 0 stands for none or unknown."""

    def __init__(self, types: int, type_size: int) -> None:
        super().__init__()
        self.size = 2 * type_size
        self.vectors = nn.Embedding(types, type_size)

    def forward(self, on: Operations[Matrix]) -> Matrix:
        return on.embedded(on.by_bag(_type_lists)[0], self.vectors)


def _type_lists(batch: Batch) -> list[Lists]:
    return [Lists.of(*batch.types, each=2)]


class MutualFeatures(nn.Module):
    """Eq. 9: the offset from head to tail, and a flag for a pair with an unseen entity, whose offset is zero."""

    def __init__(self, vectors: Array) -> None:
        super().__init__()
        self.entity_vectors, self.size = vectors, vectors.shape[1] + 1

    def forward(self, on: Operations[Matrix]) -> Matrix:
        (offsets,) = on.batch.by_bag(self._offsets)
        # At length 1 the entries are too small for a freshly initialised layer to notice.
        return on.given(torch.cat([offsets * offsets.shape[1] ** 0.5, ~offsets.any(1, keepdim=True)], dim=1))

    def _offsets(self, batch: Batch) -> list[Array]:
        return [mutual_relations(self.entity_vectors, batch.entities)]


class PrototypeCosines:
    """A feed of each pair's offset, and of its cosine with each prototype [B, nodes].

    A training pair meets the prototypes of the other folds' facts. Leaving out only the pair itself would not do: a
    network learns to spot the one centroid that moved.
    """

    def __init__(self, knowledge: Knowledge, nodes: slice = slice(None)) -> None:
        self.entity_vectors, facts = knowledge.arrays["entity_vectors"], knowledge.arrays["facts"]
        self.folds = Folds(knowledge.arrays["pairs"], _FOLDS)
        fold = self.folds.of(facts[:, [0, 2]])
        by_fold = [prototypes(self.entity_vectors, facts[fold != own], knowledge.tree) for own in range(_FOLDS + 1)]
        self.centroids = np.ascontiguousarray(np.hstack(by_fold)[nodes].T, np.float32)
        """[folds * D, nodes]."""

    def __call__(self, batch: Batch) -> list[Array]:
        offsets = mutual_relations(self.entity_vectors, batch.entities)
        # One product serves all folds, since it skips the zeros that stand for the others.
        by_fold = np.zeros((len(offsets), _FOLDS + 1, offsets.shape[1]), np.float32)
        by_fold[np.arange(len(offsets)), self.folds.of(batch.entities)] = offsets
        no_bias = np.zeros(self.centroids.shape[1], np.float32)
        share_threads()
        return [offsets, dense.affine(by_fold.reshape(len(offsets), -1), self.centroids, 0, no_bias, -np.inf)]


class PrototypeFeatures(nn.Module):
    """Eq. 16: how near the pair's offset is to each prototype, level by level, and a flag for an unseen entity.

    The paper's softmax of distances would favour the farthest prototype, so the distance is negated, under a learned
    temperature. With `cosine`, the features are the plain cosines of the released code. NA's prototype is learned.
    """

    is_na: Tensor
    level: Tensor
    na_effect: Tensor
    """[size]: how each feature changes with NA's cosine or distance."""

    def __init__(self, knowledge: Knowledge, cosine: bool) -> None:
        super().__init__()
        self.level_sizes = level_sizes = [len(level) for level in knowledge.tree.levels]
        self.cosines, self.size = PrototypeCosines(knowledge), sum(level_sizes) + 1
        self.na = nn.Parameter(torch.randn(knowledge.arrays["entity_vectors"].shape[1]))
        self.sharpness = None if cosine else nn.Parameter(torch.full((len(level_sizes),), 2.0))
        is_na = torch.cat([torch.arange(size) == 0 for size in level_sizes])
        effect = is_na.float() if cosine else torch.cat(self._nearness(is_na.float()))
        self.register_buffer("is_na", is_na, persistent=False)
        self.register_buffer("level", is_na.cumsum(0) - 1, persistent=False)
        self.register_buffer("na_effect", effect, persistent=False)

    def forward(self, on: Operations[Matrix]) -> Matrix:
        # NA's part is added last, so that few steps need a gradient.
        offsets, others = on.batch.by_bag(self.cosines)
        known, to_na = offsets.any(1, keepdim=True), (offsets @ (self.na / self.na.norm()))[:, None]
        if self.sharpness is None:
            features = torch.addcmul(others.masked_fill(self.is_na, 0), to_na, self.na_effect)
        else:
            others = torch.cat(self._nearness(_distances(others).masked_fill_(self.is_na, 0)), dim=1).mul_(known)
            features = torch.addcmul(others, _distances(to_na) * known, self.na_effect)
            features = features * self.sharpness.exp().index_select(0, self.level)
        return on.joined([on.given(features), on.given((~known).float())])

    def _nearness(self, distances: Tensor) -> list[Tensor]:
        """The log of each level's softmax, centred on an even spread: the branches are combined as logits."""
        return [level.mean(-1, keepdim=True) - level for level in distances.split(self.level_sizes, dim=-1)]


def _distances(cosines: Tensor) -> Tensor:
    """Between vectors of length 1."""
    return torch.rsub(cosines, 2, alpha=2).clamp_(min=1e-6).sqrt()


class Branch(nn.Sequential):
    """Features, perhaps a dropout, and `layers` with ReLU."""

    def forward(self, on: Operations[Matrix]) -> Matrix:
        features, *dropouts, stack = cast(Any, self)
        values, (*hidden, last) = features(on), list(stack)[::2]
        for dropout in dropouts:
            values = on.dropped(values, dropout)
        for layer in hidden:
            values = on.linear([values], Layer.of(layer), relu=True)
        return on.linear([values], Layer.of(last))


def layers(sizes: Sequence[int], activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    """Linear layers between the given sizes, with an activation between each two."""
    return nn.Sequential(*[part for pair in pairwise(sizes) for part in (activation(), Linear(*pair))][1:])
