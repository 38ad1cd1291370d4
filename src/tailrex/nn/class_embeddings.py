"""A vector for each node of the relation tree. Each module's `forward` takes nothing and returns [nodes, size]."""

import torch
from torch import Tensor, nn


class FreeNodes(nn.Module):
    """Vectors that are learned directly, from the given start."""

    def __init__(self, start: Tensor) -> None:
        super().__init__()
        self.vectors, self.size = nn.Parameter(start), start.shape[1]

    def forward(self) -> Tensor:
        return self.vectors


class GraphSage(nn.Module):
    """LeKAN's Eq. 1 and 2: a node's vector joined to the outputs of one and of two GraphSAGE steps.

    A step takes the mean of the node, its parent and its children. The tree is small, so none is sampled.
    """

    counts: Tensor

    def __init__(self, start: Tensor, parents: Tensor) -> None:
        super().__init__()
        width = start.shape[1]
        self.vectors, self.size = nn.Parameter(start), 3 * width
        self.links = _Links(parents)
        above, below = self.links(torch.ones(len(parents), 1))
        self.register_buffer("counts", 1 + above + below, persistent=False)
        self.steps = nn.ModuleList(nn.Linear(width, width) for _ in range(2))

    def forward(self) -> Tensor:
        layers: list[Tensor] = [self.vectors]
        for step in self.steps:
            layers.append(step(sum(self.links(layers[-1]), layers[-1]) / self.counts).tanh())
        return torch.cat(layers, dim=1)


class TreeConvolution(nn.Module):
    """KATT (Zhang et al. 2019): a node's vector joined to a two-layer GCN's, which tells parents from children."""

    counts: Tensor

    def __init__(self, start: Tensor, parents: Tensor) -> None:
        super().__init__()
        width = start.shape[1]
        self.vectors, self.size = nn.Parameter(start), 2 * width
        self.links = _Links(parents)
        self.register_buffer("counts", self.links(torch.ones(len(parents), 1))[1].clamp(min=1), persistent=False)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(2))

    def forward(self) -> Tensor:
        hidden: Tensor = self.vectors
        for layer in self.layers:
            parent, children = self.links(hidden)
            hidden = layer(torch.cat([hidden, parent, children / self.counts], dim=1)).tanh()
        return torch.cat([self.vectors, hidden], dim=1)


class _Links(nn.Module):
    """For each node, its parent's vector and the sum of its children's: zeros where it has none."""

    lower: Tensor
    upper: Tensor

    def __init__(self, parents: Tensor) -> None:
        super().__init__()
        self.register_buffer("lower", (parents >= 0).nonzero()[:, 0], persistent=False)
        self.register_buffer("upper", parents[self.lower], persistent=False)

    def forward(self, vectors: Tensor) -> list[Tensor]:
        ends = (self.lower, self.upper), (self.upper, self.lower)
        return [torch.zeros_like(vectors).index_add_(0, to, vectors.index_select(0, of)) for to, of in ends]
