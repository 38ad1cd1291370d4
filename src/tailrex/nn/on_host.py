"""`Operations` with the CPU's kernels, on a `Tape`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from tailrex.data.ragged import Array
from tailrex.kernels import bagwise, elementwise
from tailrex.kernels import channels as shared
from tailrex.nn.batch import Batch, Feed
from tailrex.nn.dense import Weights, affine, joined
from tailrex.nn.dropout import dropped
from tailrex.nn.lists import Lists
from tailrex.nn.maxima import maxima
from tailrex.nn.operations import Frozen, Layer, Operations, Plain, SharedNetwork
from tailrex.nn.tape import Node, Tape


class OnHost(Operations[Node]):
    def __init__(self, batch: Batch, frozen: Frozen | None = None, tape: Tape | None = None) -> None:
        super().__init__(batch, frozen)
        self.tape = tape or Tape()

    def by_bag(self, feed: Feed) -> Sequence[Any]:
        return self.batch.computed(feed)

    by_sentence = by_bag

    def by_example(self, step: Any, feed: Callable[[Any], Sequence[Array]]) -> Sequence[Array]:
        return feed(step)

    def fixed(self, values: Array) -> Node:
        return Node(np.ascontiguousarray(values, np.float32))

    def given(self, tensor: Tensor) -> Node:
        return self.tape.given(tensor)

    def tensors(self, *matrices: Node) -> Sequence[Tensor]:
        return self.tape.tensors(*matrices)

    def embedded(self, lists: Lists, table: nn.Embedding) -> Node:
        return lists.recorded(self.tape, table.weight, table.sparse)

    def dropped(self, values: Node, dropout: nn.Dropout) -> Node:
        return dropped(self.tape, values, dropout.p) if dropout.training and dropout.p else values

    def joined(self, parts: Sequence[Node]) -> Node:
        return joined(self.tape, parts)

    def linear(self, parts: Sequence[Node], layer: Layer, relu: bool = False) -> Node:
        if (weights := self._frozen.get(layer.weight)) is None:
            weights = self._frozen[layer.weight] = Weights.of(self.tape, self._matrix(layer), layer.bias)
        return affine(self.tape, parts, weights, relu)

    def _matrix(self, layer: Layer) -> Node:
        if layer.rows is None:
            return self.given(layer.weight)
        return Lists._make(map(self.tape.array, layer.rows)).recorded(self.tape, layer.weight)

    def add(self, first: Node, second: Node, times: float = 1, relu: bool = False) -> Node:
        total = elementwise.add(first.values, second.values, float(times), 0.0 if relu else -np.inf)

        def backward(gradient: Array) -> list[Array | None]:
            gradient = elementwise.where_positive(total, gradient) if relu else gradient
            return [gradient, gradient if times == 1 else gradient * np.float32(times)]

        return self.tape.step(total, [first, second], backward)

    def weighted(self, parts: Sequence[Node], weights: Tensor) -> Node:
        factors = self.given(weights)
        total = parts[0].values * factors.values[0]
        for part, factor in zip(parts[1:], factors.values[1:].tolist(), strict=True):
            total = elementwise.add(total, part.values, factor, -np.inf)

        def backward(gradient: Array) -> list[Array]:
            d_factors = np.array([np.einsum("ij,ij", gradient, part.values) for part in parts])
            return [d_factors, *(gradient * factor for factor in factors.values)]

        return self.tape.step(total, [factors, *parts], backward)

    def mean(self, values: Node) -> Node:
        if self.batch.is_lone_sentences:
            return values
        offsets = self.batch.offsets
        means = bagwise.means(values.values, offsets)
        return self.tape.step(means, [values], lambda gradient: [bagwise.share_evenly(gradient, offsets)])

    def max(self, values: Node) -> Node:
        return values if self.batch.is_lone_sentences else maxima(self.tape, values, self.batch.offsets)

    def refined(self, own: Node, text: Node, channels: Sequence[Array], network: SharedNetwork) -> Node:
        inputs, parameters = [own.values, text.values, *channels], [self.given(part) for part in network]
        where = np.array([_whereabouts(channel, *own.values.shape) for channel in inputs])
        layers: Any = tuple(part.values for part in parameters)

        def backward(gradient: Array, _alive: list[Array] = inputs) -> Sequence[Array]:
            """`where` holds only addresses, so this keeps their arrays."""
            return shared.backward(where, layers, gradient)

        return self.tape.step(shared.forward(where, layers, own.values), [own, *parameters], backward)

    def binary_loss(self, logits: Node, targets: Array, weights: Array, doubt: Array | None = None) -> Node:
        doubts = np.zeros((len(targets), 1), np.float32) if doubt is None else doubt
        total, slopes = elementwise.binary_loss(logits.values, self.fixed(targets).values, weights, doubts)
        return self.tape.step(total, [logits], lambda gradient: [slopes if gradient.item() == 1 else slopes * gradient])


def operations_on(batch: Batch, frozen: Frozen | None = None) -> Operations[Any]:
    """Those that suit its device."""
    return (OnHost if batch.on_host else Plain)(batch, frozen)


def _whereabouts(channel: Array, rows: int, columns: int) -> tuple[int, int, int]:
    """Its address and strides. The kernel checks nothing."""
    down, across = channel.strides[0] // 4, channel.strides[1] // 4 if channel.shape[1] > 1 else 0
    if channel.dtype != np.float32 or channel.shape not in ((rows, columns), (rows, 1)) or not 0 <= across <= 2:
        raise ValueError(f"the kernel cannot read a channel of {channel.dtype}, {channel.shape} and {channel.strides}")
    return channel.ctypes.data, down, across
