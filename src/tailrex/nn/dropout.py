"""Dropout with a cheap mask."""

import torch
from torch import Tensor, nn

from tailrex.data.ragged import Array
from tailrex.kernels.elementwise import drop
from tailrex.nn.randomness import draw_seed
from tailrex.nn.tape import Node, Tape


def dropped(tape: Tape, values: Node, rate: float) -> Node:
    seed = draw_seed()

    def masked(given: Array) -> Array:
        return drop(given.reshape(-1), seed, rate).reshape(given.shape)

    return tape.step(masked(values.values), [values], lambda gradient: [masked(gradient)])


class Dropout(nn.Dropout):
    """On a CPU, PyTorch's own draw for every element costs more than the layer that follows it."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p or not input.is_cpu:
            return super().forward(input)
        if input.dtype != torch.float32:
            return input * self(torch.ones(input.shape)).to(input.dtype)
        tape = Tape()
        return tape.tensors(dropped(tape, tape.given(input), self.p))[0]
