"""A linear layer of training that multiplies in bfloat16 on a CPU, and converts each tensor once."""

from typing import Any

import torch
from torch import Tensor

_ROWS = 32
"""Rows are padded to a multiple of this. oneDNN compiles a routine for each new shape, slower than the product."""


class HalfLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs := _padded_half(rows), weight := weight.bfloat16())
        product = (inputs @ weight.T)[: len(rows)].float()
        return product if bias is None else product.add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), slopes = context.saved_tensors, _padded_half(gradient)
        for_rows, for_weight, for_bias = context.needs_input_grad
        return (
            (slopes @ weight)[: len(gradient)].float() if for_rows else None,
            (slopes.T @ inputs).float() if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


def _padded_half(rows: Tensor) -> Tensor:
    padded = torch.empty(len(rows) + -len(rows) % _ROWS, rows.shape[1], dtype=torch.bfloat16)
    padded[: len(rows)], padded[len(rows) :] = rows, 0
    return padded
