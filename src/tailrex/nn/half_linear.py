"""A linear layer of training that multiplies in bfloat16 on a CPU, and converts each tensor once."""

from typing import Any

import torch
from torch import Tensor

ROWS = 32
"""Rows are padded to a multiple of this. oneDNN compiles a routine for each new shape, slower than the product."""


class HalfLinear(torch.autograd.Function):
    """Of the matrices `parts` side by side. Only those that need a gradient cost one."""

    @staticmethod
    def forward(context: Any, weight: Tensor, bias: Tensor | None, *parts: Tensor) -> Tensor:
        context.widths = [part.shape[1] for part in parts]
        context.save_for_backward(inputs := _padded_half(parts), weight := weight.bfloat16())
        product = (inputs @ weight.T)[: len(parts[0])].float()
        return product if bias is None else product.add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), slopes = context.saved_tensors, _padded_half((gradient,))
        for_weight, for_bias, *for_parts = context.needs_input_grad
        d_parts = (
            (slopes @ columns)[: len(gradient)].float() if needed else None
            for columns, needed in zip(weight.split(context.widths, dim=1), for_parts, strict=True)
        )
        return (slopes.T @ inputs).float() if for_weight else None, gradient.sum(0) if for_bias else None, *d_parts


def _padded_half(parts: tuple[Tensor, ...]) -> Tensor:
    rows, widths = len(parts[0]), [part.shape[1] for part in parts]
    joined = torch.empty(rows + -rows % ROWS, sum(widths), dtype=torch.bfloat16)
    joined[rows:] = 0
    for columns, part in zip(joined[:rows].split(widths, dim=1), parts, strict=True):
        columns.copy_(part)
    return joined
