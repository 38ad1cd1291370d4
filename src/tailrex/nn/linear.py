"""Linear layers for inputs with a row per sentence or pair, by whichever routine a CPU is quickest with."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.nn.dense import Weights, affine
from tailrex.nn.devices import in_quick_products
from tailrex.nn.half_linear import HalfLinear
from tailrex.nn.tape import Tape

_LARGE_IN_TRAINING, _LARGE_IN_SCORING = 2**24, 2**26
"""Multiplications from which a change of type or layout pays."""


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not rows.is_cpu or torch.is_autocast_enabled("cpu"):
        return functional.linear(rows, weight, bias)
    work = rows.numel() * len(weight)
    if not torch.is_grad_enabled():
        if work < _LARGE_IN_SCORING or not torch.backends.mkldnn.is_available():
            return functional.linear(rows, weight, bias)
        # Still float32, but on AMD's CPUs oneDNN is twice as quick as the default, MKL.
        return functional.linear(rows.to_mkldnn(), weight.contiguous(), bias).to_dense()
    if rows.dim() != 2 or rows.dtype != torch.float32 or not work:
        return functional.linear(rows, weight, bias)
    if work >= _LARGE_IN_TRAINING:
        return (HalfLinear.apply if in_quick_products() else functional.linear)(rows, weight, bias)
    tape = Tape()
    return tape.tensors(affine(tape, [tape.given(rows)], Weights.of(tape, tape.given(weight), bias)))[0]


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
