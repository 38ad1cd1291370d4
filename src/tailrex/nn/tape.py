"""Gradients for the CPU's kernels: a list of their backward steps on NumPy arrays, which autograd sees as one step.

PyTorch gives up Python's lock for each operation, and whenever it frees a tensor. In a small step, a committee's
members would spend longer on handing it to each other than on arithmetic.
"""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tailrex.data.ragged import Array
from tailrex.kernels import elementwise, lists
from tailrex.kernels.threads import share_threads


class SomeRows(NamedTuple):
    """The gradient of a table of which a step reads little."""

    rows: Array
    """In rising order."""
    values: Array


Gradient = Array | SomeRows
Backward = Callable[[Array], Sequence[Gradient | None]]
"""From the gradient of a step's result to those of its inputs. It may leave out any that is not `learned`."""
_is_learned = attrgetter("learned")


class Node:
    __slots__ = "gradient", "learned", "values"

    def __init__(self, values: Array, learned: bool = False) -> None:
        self.values, self.learned = values, learned
        self.gradient: Any = None

    def receive(self, gradient: Gradient | None) -> None:
        """Never in place, since two nodes may hold one array."""
        if gradient is None or not self.learned:
            return
        if self.gradient is None:
            self.gradient = gradient
        elif isinstance(gradient, SomeRows):
            self.gradient = SomeRows(*lists.added_rows(self.gradient.rows, self.gradient.values, *gradient))
        else:
            self.gradient = elementwise.add(self.gradient, gradient, 1.0, -np.inf)


class Tape:
    def __init__(self, views: Mapping[Tensor, Array] | None = None) -> None:
        """`views` are some tensors as arrays, which saves converting them at every step."""
        self.recording, self._views = torch.is_grad_enabled(), views or {}
        self._leaves: dict[Tensor, Node] = {}
        self._steps: list[tuple[Node, Sequence[Node], Backward]] = []
        share_threads()

    def array(self, tensor: Tensor) -> Array:
        view = self._views.get(tensor)
        return tensor.numpy(force=True) if view is None else view

    def given(self, tensor: Tensor) -> Node:
        values = np.ascontiguousarray(self.array(tensor), np.float32)
        if self.recording and tensor.requires_grad:
            return self._leaves.setdefault(tensor, Node(values, True))
        return Node(values)

    def step(self, values: Array, inputs: Sequence[Node], backward: Backward) -> Node:
        result = Node(values, self.recording and any(map(_is_learned, inputs)))
        if result.learned:
            self._steps.append((result, inputs, backward))
        return result

    def tensors(self, *results: Node) -> Sequence[Tensor]:
        """End it, and let autograd take the gradient from these to what was given."""
        if not self._leaves:
            return [torch.from_numpy(node.values) for node in results]
        return _Recorded.apply(self, results, *self._leaves)

    def gradients(self, results: Sequence[Node], slopes: Sequence[Array]) -> dict[Tensor, Gradient | None]:
        """End it, with the gradient of all that was given from those of the results."""
        for node, slope in zip(results, slopes, strict=True):
            node.receive(slope)
        while self._steps:
            result, inputs, backward = self._steps.pop()
            if result.gradient is not None:
                for node, gradient in zip(inputs, backward(result.gradient), strict=True):
                    node.receive(gradient)
        return {tensor: node.gradient for tensor, node in self._leaves.items()}


class _Recorded(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tape: Tape, results: Sequence[Node], *leaves: Tensor) -> tuple[Tensor, ...]:
        context.tape, context.results = tape, results
        return tuple(torch.from_numpy(node.values) for node in results)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        share_threads()
        found = context.tape.gradients(context.results, [slope.contiguous().numpy() for slope in slopes])
        del context.tape, context.results  # the loss outlives its step
        return None, None, *(_as_tensor(gradient, leaf.shape) for leaf, gradient in found.items())


def _as_tensor(gradient: Gradient | None, shape: torch.Size) -> Tensor | None:
    if not isinstance(gradient, SomeRows):
        return None if gradient is None else torch.from_numpy(gradient)
    indices, values = torch.from_numpy(gradient.rows[None]), torch.from_numpy(gradient.values)
    return torch.sparse_coo_tensor(indices, values, shape, check_invariants=False, is_coalesced=True)
