"""Dropout with a cheap mask."""

from typing import Any

import torch
from torch import Tensor, nn

from tailrex.kernels.elementwise import drop
from tailrex.kernels.threads import share_threads
from tailrex.nn.randomness import generator


class Dropout(nn.Dropout):
    """Draws eight masks from each 64-bit random number, so the rate is rounded to a 256th.

    On a CPU, PyTorch's own draw for every element costs more than the layer that follows it.
    """

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * 256)
        if not self.training or not dropped:
            return input
        if not input.is_cpu:
            return nn.functional.dropout(input, dropped / 256)
        bits = torch.empty(-(-input.numel() // 8), dtype=torch.int64)
        bits.random_(-(2**63), None, generator=generator())
        draws, scale = bits.view(torch.uint8)[: input.numel()], 256 / (256 - dropped)
        if input.dtype == torch.float32:
            return _Fused.apply(input, (draws.numpy(), dropped, scale))
        return input * (draws.view(input.shape) >= dropped).view(torch.uint8).to(input.dtype).mul_(scale)


class _Fused(torch.autograd.Function):
    """Keeps only the draws, and masks the gradient as it did the input."""

    @staticmethod
    def forward(context: Any, input: Tensor, mask: tuple) -> Tensor:
        context.mask = mask
        return _Fused.backward(context, input.detach())[0]

    @staticmethod
    def backward(context: Any, values: Tensor) -> tuple[Tensor, None]:
        share_threads()
        return torch.from_numpy(drop(values.contiguous().numpy().ravel(), *context.mask).reshape(values.shape)), None
