"""Lists of a table's rows, such as an entity's types, and their weighted sums."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data.ragged import Array
from tailrex.kernels import lists as kernel
from tailrex.kernels.gpu import uses_triton
from tailrex.nn.tape import Gradient, Node, SomeRows, Tape


class Lists(NamedTuple):
    """Arrays on the host, or tensors once a batch has sent them."""

    ids: Any
    weights: Any
    bounds: Any
    """[N, K, 2]: where each of a bag's or sentence's K lists starts and ends."""

    @classmethod
    def of(cls, ids: Array, offsets: Array, weights: Array | None = None, each: int = 1) -> "Lists":
        """Without weights, a sum is a mean."""
        if weights is None:
            sizes = offsets[1:] - offsets[:-1]
            weights = 1 / sizes.repeat(sizes)
        bounds = offsets.repeat(2)[1:-1].reshape(-1, each, 2)
        return cls(ids.astype(np.int32, copy=False), weights.astype(np.float32, copy=False), bounds)

    def embedded(self, table: nn.Embedding) -> Tensor:
        return self.sums(table.weight, table.sparse)

    def sums(self, table: Tensor, sparse: bool = False) -> Tensor:
        """[N, K * width], with a `sparse` gradient if asked. Triton's optimiser needs none."""
        if uses_triton(table.device):
            return _InTriton.apply(table, self).unflatten(0, self.bounds.shape[:2]).flatten(1)
        if not table.is_cpu:
            return self.plain_sums(table, sparse)
        tape = Tape()
        return tape.tensors(Lists._make(map(tape.array, self)).recorded(tape, table, sparse))[0]

    def recorded(self, tape: Tape, table: Tensor, sparse: bool = False) -> Node:
        """`sums` of lists on the host."""
        rows = tape.given(table)

        def backward(gradient: Array) -> list[Gradient]:
            given = gradient, self.ids, self.weights, self.bounds, len(rows.values)
            return [SomeRows(*kernel.sparse_gradient(*given)) if sparse else kernel.table_gradient(*given)]

        return tape.step(kernel.sums(rows.values, *self), [rows], backward)

    def plain_sums(self, table: Tensor, sparse: bool = False) -> Tensor:
        """The path of a GPU without Triton. The lists must follow each other."""
        ids, starts = self.ids.long(), self.bounds[..., 0].flatten()
        sums = functional.embedding_bag(ids, table, starts, mode="sum", sparse=sparse, per_sample_weights=self.weights)
        return sums.unflatten(0, self.bounds.shape[:2]).flatten(1)


class FixedLists(nn.Module):
    """Lists that are part of a network's structure. They move to its device, and are not saved."""

    def __init__(self, lists: Lists) -> None:
        super().__init__()
        for name, values in lists._asdict().items():
            self.register_buffer(name, torch.tensor(values), persistent=False)

    @property
    def lists(self) -> Lists:
        return Lists(**self._buffers)


class _InTriton(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, lists: Lists) -> Tensor:
        context.lists, context.shape = lists, table.shape
        sums = table.new_empty(lists.bounds.numel() // 2, table.shape[1])
        _exchange(table.detach(), sums, lists, backwards=False)
        return sums

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        _exchange(table := gradient.new_zeros(context.shape), gradient.contiguous(), context.lists, backwards=True)
        return table, None


def _exchange(table: Tensor, sums: Tensor, lists: Lists, backwards: bool) -> None:
    from tailrex.kernels.gpu.lists import exchange

    exchange(table, sums, lists.ids, lists.weights, lists.bounds.view(-1, 2), backwards)
