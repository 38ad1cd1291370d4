"""The steps of the joint readout, its loss and the side branches. `OnHost` takes them with the CPU's kernels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import reduce
from typing import Any, Generic, NamedTuple, Self, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data.ragged import Array
from tailrex.kernels.channels import SPREAD, UNIT_GAIN, UNRELATED
from tailrex.nn.batch import Batch, Feed
from tailrex.nn.lists import Lists

Matrix = TypeVar("Matrix")
Frozen = dict[Tensor, Any]
"""By a layer's weight, what was derived from it. It may be kept from batch to batch while the weights hold."""
Fed = Any
"""What a feed gave: a tensor, or on the host an array. Slices and arithmetic work on both."""


class Layer(NamedTuple):
    weight: Tensor
    bias: Tensor | None = None
    rows: Lists | None = None
    """If given, each row of the layer's matrix is one of these sums of the rows of `weight`."""

    @classmethod
    def of(cls, module: nn.Linear) -> "Layer":
        return cls(module.weight, module.bias)


class SharedNetwork(NamedTuple):
    """One small hidden layer, which every relation applies to a few numbers of its own."""

    weight: Tensor
    bias: Tensor
    by_unit: Tensor
    by_channel: Tensor


class Operations(ABC, Generic[Matrix]):
    """On one batch. A matrix has a row for each of its bags or sentences."""

    def __init__(self, batch: Batch, frozen: Frozen | None = None) -> None:
        self.batch, self._frozen = batch, {} if frozen is None else frozen

    def beside(self, batch: Batch) -> Self:
        """For the same rows of another batch. Its matrices mix with ours."""
        other = copy(self)
        other.batch = batch
        return other

    @abstractmethod
    def by_bag(self, feed: Feed) -> Sequence[Fed]: ...

    @abstractmethod
    def by_sentence(self, feed: Feed) -> Sequence[Fed]: ...

    @abstractmethod
    def by_example(self, step: Any, feed: Callable[[Any], Sequence[Array]]) -> Sequence[Fed]:
        """For a feed that takes the step of training."""

    @abstractmethod
    def fixed(self, values: Fed) -> Matrix: ...

    @abstractmethod
    def given(self, tensor: Tensor) -> Matrix: ...

    @abstractmethod
    def embedded(self, lists: Lists, table: nn.Embedding) -> Matrix: ...

    @abstractmethod
    def tensors(self, *matrices: Matrix) -> Sequence[Tensor]:
        """The results, through which a gradient can reach what was given. It is the last step."""

    @abstractmethod
    def dropped(self, values: Matrix, dropout: nn.Dropout) -> Matrix: ...

    @abstractmethod
    def joined(self, parts: Sequence[Matrix]) -> Matrix:
        """Side by side."""

    @abstractmethod
    def linear(self, parts: Sequence[Matrix], layer: Layer, relu: bool = False) -> Matrix:
        """Of the parts side by side."""

    @abstractmethod
    def add(self, first: Matrix, second: Matrix, times: float = 1, relu: bool = False) -> Matrix:
        """`first + times * second`. The second may be one column, if it needs no gradient."""

    @abstractmethod
    def weighted(self, parts: Sequence[Matrix], weights: Tensor) -> Matrix:
        """Their sum, under a weight each."""

    @abstractmethod
    def mean(self, values: Matrix) -> Matrix:
        """Of each bag's sentences."""

    @abstractmethod
    def max(self, values: Matrix) -> Matrix:
        """Of each bag's sentences. Equal values share the gradient."""

    @abstractmethod
    def refined(self, own: Matrix, text: Matrix, channels: Sequence[Fed], network: SharedNetwork) -> Matrix:
        """The logits `own`, plus what the network makes of all three. A channel has one column or all.

        Only `own` and the network get a gradient.
        """

    @abstractmethod
    def binary_loss(self, logits: Matrix, targets: Fed, weights: Fed, doubt: Fed | None = None) -> Matrix:
        """[1, 1]: the weighted sum of the cross-entropies. `weights` has one column or all, and `doubt` one.

        A false target loses the share `doubt` of its weight times its predicted probability, which gets no gradient.
        """


class Plain(Operations[Tensor]):
    """In PyTorch: the path of every device but the CPU."""

    def by_bag(self, feed: Feed) -> Sequence[Fed]:
        return self.batch.by_bag(feed)

    def by_sentence(self, feed: Feed) -> Sequence[Fed]:
        return self.batch.by_sentence(feed)

    def by_example(self, step: Any, feed: Callable[[Any], Sequence[Array]]) -> Sequence[Fed]:
        return step.by_example(feed)

    def fixed(self, values: Tensor) -> Tensor:
        return values

    def given(self, tensor: Tensor) -> Tensor:
        return tensor

    def embedded(self, lists: Lists, table: nn.Embedding) -> Tensor:
        return lists.embedded(table)

    def tensors(self, *matrices: Tensor) -> Sequence[Tensor]:
        return matrices

    def dropped(self, values: Tensor, dropout: nn.Dropout) -> Tensor:
        return dropout(values)

    def joined(self, parts: Sequence[Tensor]) -> Tensor:
        return parts[0] if len(parts) == 1 else torch.cat(list(parts), dim=1)

    def linear(self, parts: Sequence[Tensor], layer: Layer, relu: bool = False) -> Tensor:
        if (weight := self._frozen.get(layer.weight)) is None:
            weight = self._frozen[layer.weight] = layer.weight if layer.rows is None else layer.rows.sums(layer.weight)
        result = functional.linear(self.joined(parts), weight, layer.bias)
        return result.relu_() if relu else result

    def add(self, first: Tensor, second: Tensor, times: float = 1, relu: bool = False) -> Tensor:
        result = first.add(second, alpha=times)
        return result.relu_() if relu else result

    def weighted(self, parts: Sequence[Tensor], weights: Tensor) -> Tensor:
        return reduce(Tensor.add_, (weight * part for weight, part in zip(weights, parts, strict=True)))

    def mean(self, values: Tensor) -> Tensor:
        return self.batch.mean(values)

    def max(self, values: Tensor) -> Tensor:
        return self.batch.max(values)

    def refined(self, own: Tensor, text: Tensor, channels: Sequence[Tensor], network: SharedNetwork) -> Tensor:
        of_logits = ((logits - UNRELATED) / SPREAD for logits in (own, text.detach()))
        inputs = torch.stack([*of_logits, *(channel.expand_as(own) for channel in channels)]).flatten(1)
        units = torch.addmm(network.bias[:, None], network.weight, inputs).relu_()
        return own + (UNIT_GAIN * network.by_unit @ units + network.by_channel @ inputs).view_as(own)

    def binary_loss(self, logits: Tensor, targets: Tensor, weights: Tensor, doubt: Tensor | None = None) -> Tensor:
        targets = targets.float()
        if doubt is not None:
            weights = weights * (1 - doubt * (1 - targets) * logits.detach().sigmoid())
        return functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum").view(1, 1)
