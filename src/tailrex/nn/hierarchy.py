"""Attention guided by the relation tree: HATT, KATT and LeKAN's LKATT."""

import torch
from torch import Tensor, nn

from tailrex.nn.attention import Attention
from tailrex.nn.batch import Batch
from tailrex.nn.linear import Linear, linear
from tailrex.nn.pooling import dots


class TreeAttention(Attention):
    """Pools the bag with the query of each of a relation's ancestors (LeKAN's Eq. 4 to 8).

    `nodes` gives a vector per node of the tree, and `score` compares sentences with them.
    """

    ancestors: Tensor

    def __init__(
        self, size: int, ancestors: Tensor, dropout: float, nodes: nn.Module, score: nn.Module, weigh_levels: bool
    ) -> None:
        super().__init__(size, ancestors.shape[1], len(ancestors), dropout)
        self.register_buffer("ancestors", ancestors, persistent=False)
        self.nodes, self.score = nodes, score
        self.level_score = nn.Linear(size, 1, bias=False) if weigh_levels else None
        self.even_levels = not weigh_levels

    def weights(self, vectors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        weights = batch.softmax(self.score(vectors, self.nodes(), self.ancestors, batch, gold))
        if self.level_score is None:
            return weights / self.levels
        # KATT's second attention, over each level's pooled vector.
        return weights * batch.spread(batch.sum(weights * self.level_score(vectors)[:, None]).tanh().softmax(1))


class DotScore(nn.Module):
    """HATT: the dot product of a sentence with a query of its own width, over the root of that width."""

    def forward(self, vectors: Tensor, nodes: Tensor, ancestors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        # Scaled down, or a few steps of Adam would put all the weight on one sentence for good.
        scale = vectors.shape[1] ** -0.5
        if gold is None:  # relations share their upper nodes
            return (linear(vectors, nodes) * scale).index_select(1, ancestors.flatten()).unflatten(1, ancestors.shape)
        return dots(nn.functional.embedding(ancestors.T[gold], nodes), vectors, batch)[:, :, None] * scale


class BilinearScore(DotScore):
    """LeKAN's Eq. 3, with a product of sentence and query in place of their sum, so that the query has a say."""

    def __init__(self, size: int, query_size: int, levels: int) -> None:
        super().__init__()
        self.sentence = Linear(size, levels, bias=False)
        self.project = nn.Linear(query_size, size, bias=False)

    def forward(self, vectors: Tensor, nodes: Tensor, ancestors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        # A query is narrower than a sentence, so the two meet at the query's width.
        both = linear(vectors, torch.cat([self.project.weight.T, self.sentence.weight]))
        narrow, own = both.split([nodes.shape[1], len(ancestors)], dim=1)
        product = super().forward(narrow, nodes, ancestors, batch, gold)
        return ((own[:, :, None] + product) * vectors.shape[1] ** -0.5).tanh()


class LiteralScore(nn.Module):
    """LeKAN's Eq. 3 as printed. The query adds one constant to every sentence, so all relations order them alike."""

    def __init__(self, size: int, query_size: int, levels: int) -> None:
        super().__init__()
        self.sentence = Linear(size, levels, bias=False)
        self.query = nn.Parameter(torch.randn(levels, 1, query_size) * query_size**-0.5)

    def forward(self, vectors: Tensor, nodes: Tensor, ancestors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        shifts = (nodes[ancestors] * self.query).sum(2)
        shifts = shifts if gold is None else shifts.T[batch.spread(gold), :, None]
        return ((self.sentence(vectors)[:, :, None] + shifts) * vectors.shape[1] ** -0.5).tanh()
