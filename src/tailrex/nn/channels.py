"""The small network that every relation shares, over a few numbers for each pair and relation."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.kernels import channels as kernel
from tailrex.kernels.threads import share_threads

_SLOTS = 16
"""The kernels get a multiple of this many channels, since each number of them is compiled anew."""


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
        flat = [_memory_of(channel.detach()).numpy() for channel in channels]
        strides = np.array([channel.stride() for channel in channels])
        slots = *flat, *flat[:1] * (-len(flat) % _SLOTS)
        context.arrays = slots, strides, weight.detach().numpy(), scales.detach().numpy()
        result = weight.new_empty(channels[0].shape)
        share_threads()
        kernel.forward(*context.arrays, result.numpy())  # type: ignore[call-arg]
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        _, strides, weight, scales = context.arrays
        d_first, by_tile = kernel.backward(*context.arrays, gradient.contiguous().numpy())  # type: ignore[call-arg]
        d_weight = by_tile.sum(axis=0)
        found = d_weight * scales[:, None], (d_weight * weight).sum(axis=1), d_first
        return *map(torch.from_numpy, found), *[None] * (len(strides) - 1)


def _memory_of(view: Tensor) -> Tensor:
    (rows, columns), (down, across) = view.shape, view.stride()
    return view.as_strided([(rows - 1) * down + (columns - 1) * across + 1], [1])
