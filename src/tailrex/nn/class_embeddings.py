"""A vector for each node of the relation tree. Each module's `forward` takes nothing and returns [nodes, size]."""

from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data import ragged
from tailrex.nn.linear import Linear
from tailrex.nn.lists import FixedLists, Lists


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

    def __init__(self, start: Tensor, parents: Tensor) -> None:
        super().__init__()
        width = start.shape[1]
        self.vectors, self.size = nn.Parameter(start), 3 * width
        self.means = _means([[own + parent + children] for own, parent, children in _families(parents)])
        self.steps = nn.ModuleList(Linear(width, width) for _ in range(2))

    def forward(self) -> Tensor:
        layers: list[Tensor] = [self.vectors]
        for step in self.steps:
            layers.append(step(self.means.lists.sums(layers[-1])).tanh())
        return torch.cat(layers, dim=1)


class TreeConvolution(nn.Module):
    """KATT (Zhang et al. 2019): a node's vector joined to a two-layer GCN's, which tells parents from children."""

    def __init__(self, start: Tensor, parents: Tensor) -> None:
        super().__init__()
        width = start.shape[1]
        self.vectors, self.size = nn.Parameter(start), 2 * width
        self.means = _means(_families(parents))
        self.layers = nn.ModuleList(Linear(3 * width, width) for _ in range(2))

    def forward(self) -> Tensor:
        hidden: Tensor = self.vectors
        for layer in self.layers:
            hidden = layer(self.means.lists.sums(hidden)).tanh()
        return torch.cat([self.vectors, hidden], dim=1)


def _families(parents: Tensor) -> list[list[list[int]]]:
    """For each node three lists: itself, its parent if it has one, and its children."""
    families = [[[node], [], []] for node in range(len(parents))]
    for node, parent in enumerate(parents.tolist()):
        if parent >= 0:
            families[node][1].append(parent)
            families[parent][2].append(node)
    return families


def _means(by_node: list[list[list[int]]]) -> FixedLists:
    """An empty list gives zeros."""
    lists = list(chain.from_iterable(by_node))
    offsets = ragged.offsets_of(np.array([len(each) for each in lists]))
    return FixedLists(Lists.of(np.array(list(chain.from_iterable(lists))), offsets, each=len(by_node[0])))
