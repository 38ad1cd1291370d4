"""What the network is given, and what it gives back.

Letters, here and in every module of `nn`: B bags, S sentences, T tokens, R relations with NA at index 0, H the width
of a sentence vector, K levels of the relation tree.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.data.ragged import Array
from tailrex.kernels import bagwise
from tailrex.nn.lists import Lists
from tailrex.nn.tape import Tape

Feed = Callable[["Batch"], Sequence[Array | Lists]]
"""Work on the host that involves no weights. Its arrays have a row for each bag, or for each sentence.

A captured step runs it for many batches at once, and knows it by its identity. So it is a function or a method, not a
lambda, and a row of its result does not depend on the rest of the batch.
"""


class Rows(NamedTuple):
    """Lists of ids, end to end."""

    ids: Array
    offsets: Array

    def select(self, rows: Array) -> "Rows":
        flat, offsets = ragged.select(self.offsets, rows)
        return Rows(self.ids[flat], offsets)


@dataclass(frozen=True)
class Sentences:
    """An encoder's input. Each sentence stands between two EDGE words, so that a window needs no padding."""

    words: Array
    """[T]: word ids."""
    offsets: Array
    """[S + 1] into `words`."""
    anchors: Array
    """[S, 2]: where the head and the tail start, not counting the EDGE."""
    context: Array
    """[S, 2]: hashes of the pair's types and of the dependency path, 0 where there is none."""

    def __len__(self) -> int:
        return len(self.anchors)

    def part(self, start: int, end: int) -> "Sentences":
        offsets = self.offsets[start : end + 1]
        words = self.words[offsets[0] : offsets[-1]]
        return Sentences(words, offsets - offsets[0], self.anchors[start:end], self.context[start:end])

    def places(self) -> Array:
        """[T, 2]: each token's position relative to the head and to the tail."""
        owner = ragged.owners(self.offsets)
        return (np.arange(len(self.words)) - self.offsets[owner] - 1)[:, None] - self.anchors[owner]


@dataclass(frozen=True)
class Batch:
    sentences: Sentences
    offsets: Array
    """[B + 1]: bag b owns sentences `offsets[b]` up to `offsets[b + 1]`."""
    bags: Bags
    """The data set that the batch was cut from."""
    pairs: Array
    """[B]: each bag's row in its data set."""
    instances: Array
    """[S]: each sentence's instance in its data set."""
    entities: Array
    """[B, 2]: head and tail in the model's table, 0 for an unknown entity."""
    types: Rows
    """2B rows: the head's types, then the tail's."""
    names: Rows
    """2S rows: the words of the head's mention, then the tail's."""
    device: torch.device

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def on_host(self) -> bool:
        """Whether the CPU's kernels can work on it."""
        return self.device.type == "cpu"

    @cached_property
    def is_lone_sentences(self) -> bool:
        return len(self.instances) == len(self.pairs)

    @cached_property
    def sizes(self) -> Array:
        """[B]: the sentences of each bag."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def bag(self) -> Tensor:
        """[S]: the bag of each sentence."""
        return self.tensor(ragged.owners(self.offsets))

    @cached_property
    def strangers(self) -> "Batch":
        """The same sentences, about entities of which nothing is known."""
        untyped = Rows(np.zeros(2 * len(self), np.int64), np.arange(2 * len(self) + 1))
        return replace(self, entities=0 * self.entities, types=untyped)

    @cached_property
    def memo(self) -> dict[object, Any]:
        """For results that the members of a committee have in common."""
        return {}

    def tensor(self, array: Array) -> Tensor:
        values = torch.from_numpy(array)
        return values if self.on_host else values.to(self.device)

    def computed(self, feed: Feed) -> Sequence[Any]:
        """The feed's results. They are kept, so they must not be changed."""
        if (found := self.memo.get(feed)) is None:
            found = self.memo[feed] = feed(self)
        return found

    def by_bag(self, feed: Feed) -> list[Any]:
        """The same on the device."""
        if (found := self.memo.get(key := (feed, self.device))) is None:
            found = self.memo[key] = [
                Lists._make(map(self.tensor, part)) if isinstance(part, Lists) else self.tensor(part)
                for part in self.computed(feed)
            ]
        return found

    by_sentence = by_bag

    def sum(self, values: Tensor) -> Tensor:
        """[S, ...] to [B, ...]."""
        return values.new_zeros(len(self), *values.shape[1:]).index_add_(0, self.bag, values)

    def mean(self, values: Tensor) -> Tensor:
        """[S, n] to [B, n]."""
        return values.clone() if self.is_lone_sentences else self.sum(values).div_(*self.by_bag(_sizes))

    def max(self, values: Tensor) -> Tensor:
        """[S, ...] to [B, ...]."""
        if self.is_lone_sentences:
            return values.clone()
        if self.suits_kernels(values) and values.dim() == 2 and not values.requires_grad:
            return torch.from_numpy(bagwise.maxima(values.contiguous().numpy(), self.offsets))
        index = self.bag.view(-1, *[1] * (values.dim() - 1)).expand_as(values)
        return values.new_zeros(len(self), *values.shape[1:]).scatter_reduce_(
            0, index, values, "amax", include_self=False
        )

    def softmax(self, values: Tensor) -> Tensor:
        """[S, ...], normalised within each bag."""
        if not self.suits_kernels(values):
            weights = (values - self.spread(self.max(values.detach()))).exp()
            return weights / self.spread(self.sum(weights))
        tape = Tape()
        scores = tape.given(values)
        flat = bagwise.below_maxima(scores.values.reshape(len(values), -1), self.offsets)
        bagwise.normalise(torch.from_numpy(flat).exp_().numpy(), self.offsets)
        shares = flat.reshape(values.shape)

        def backward(gradient: Array) -> list[Array]:
            return [shares * (gradient - np.add.reduceat(shares * gradient, self.offsets[:-1]).repeat(self.sizes, 0))]

        return tape.tensors(tape.step(shares, [scores], backward))[0]

    def argmax(self, values: Tensor) -> Tensor:
        """[S, ...] to [B, ...]: the sentence with each bag's largest value."""
        index = torch.arange(len(values), device=self.device).view(-1, *[1] * (values.dim() - 1))
        return self.max(index * (values == self.spread(self.max(values))))

    def spread(self, values: Tensor) -> Tensor:
        """[B, ...] to [S, ...]."""
        return values if self.is_lone_sentences else values.index_select(0, self.bag)

    def suits_kernels(self, *values: Tensor) -> bool:
        return self.on_host and all(each.dtype == torch.float32 for each in values)


def _sizes(batch: Batch) -> list[Array]:
    return [batch.sizes.astype(np.float32)[:, None]]


class Scores(NamedTuple):
    """Probabilities of the relations, without NA."""

    pair: Tensor
    """[B, R - 1], from everything that the model knows."""
    sentence: Tensor | None
    """[S, R - 1], from each sentence alone. None unless evidence was asked for, like the fields below."""
    text: Tensor | None = None
    """[B, R - 1], from the pair's sentences together, if the readout has such a figure."""
    pair_features: Tensor | None = None
    """[B, n]: what `pair` is computed from, if the readout can take further relations."""
    sentence_features: Tensor | None = None
    """[S, n]: the same for `sentence`."""
