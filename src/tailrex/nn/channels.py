"""The small network that every relation shares, over a few numbers for each pair and relation."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.kernels import channels as kernel
from tailrex.kernels.simd import LANES, whole_blocks
from tailrex.kernels.threads import share_threads


def combine(channels: list[Tensor], hidden: nn.Linear, by_unit: Tensor, by_channel: Tensor) -> Tensor:
    """A weighted sum of the `hidden` layer's ReLUs and of the channels. Only the first channel may need a gradient."""
    if not channels[0].is_cpu:
        return plain_combine(channels, hidden, by_unit, by_channel)
    weight = torch.vstack([torch.column_stack([hidden.weight, hidden.bias]), functional.pad(by_channel, (0, 1))])
    return _Fused.apply(weight, functional.pad(by_unit, (0, 1), value=1), *channels)


def plain_combine(channels: list[Tensor], hidden: nn.Linear, by_unit: Tensor, by_channel: Tensor) -> Tensor:
    """The path of every device but the CPU."""
    inputs = torch.stack(channels).flatten(1)
    units = torch.addmm(hidden.bias[:, None], hidden.weight, inputs).relu_()
    return (by_unit @ units + by_channel @ inputs).view_as(channels[0])


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weight: Tensor, scales: Tensor, *channels: Tensor) -> Tensor:
        size, shape = channels[0].numel(), channels[0].shape
        # With an odd number of blocks, the channels do not compete for the same lines of the cache.
        inputs = torch.empty(len(channels) + 1, whole_blocks(size) | LANES)
        inputs[:, size:], inputs[-1] = 0, 1  # the last is for the bias
        for row, channel in zip(inputs[:, :size].unflatten(1, shape), channels, strict=False):
            row.copy_(channel)
        context.arrays = inputs.numpy(), weight.detach().numpy(), scales.detach().numpy()
        share_threads()
        return torch.from_numpy(kernel.forward(*context.arrays)[:size].reshape(shape))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, scales = context.arrays
        slopes = functional.pad(gradient.flatten(), (0, inputs.shape[1] - gradient.numel()))
        d_first, by_tile = kernel.backward(inputs, weight, scales, slopes.numpy())
        d_weight, d_first = by_tile.sum(axis=0), d_first[: gradient.numel()].reshape(gradient.shape)
        found = d_weight * scales[:, None], (d_weight * weight).sum(axis=1), d_first
        return *map(torch.from_numpy, found), *[None] * (len(inputs) - 2)
