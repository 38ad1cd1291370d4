"""Linear layers on a `Tape`, with products that skip the zeros of their inputs and gradients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from tailrex.data.ragged import Array
from tailrex.kernels import dense, elementwise
from tailrex.kernels.transpose import transposed
from tailrex.nn.tape import Node, Tape


class Weights(NamedTuple):
    matrix: Node
    bias: Node
    by_input: Array
    """The matrix's transpose."""

    @classmethod
    def of(cls, tape: Tape, matrix: Node, bias: Tensor | None) -> "Weights":
        shifts = Node(np.zeros(len(matrix.values), np.float32)) if bias is None else tape.given(bias)
        return cls(matrix, shifts, transposed(matrix.values))


def joined(tape: Tape, parts: Sequence[Node]) -> Node:
    """Side by side."""

    def backward(gradient: Array) -> list[Array | None]:
        return [gradient[:, start:end].copy() if part.learned else None for part, start, end in _columns(parts)]

    return tape.step(_side_by_side(parts), parts, backward)


def affine(tape: Tape, parts: Sequence[Node], weights: Weights, relu: bool = False) -> Node:
    """Of the parts side by side."""
    (matrix, bias, by_input), inputs = weights, _side_by_side(parts)
    outputs = dense.affine(inputs, by_input, 0, bias.values, 0.0 if relu else -np.inf)

    def backward(gradient: Array) -> list[Array | None]:
        gradient = elementwise.where_positive(outputs, gradient) if relu else gradient
        wanted = np.array([extent for part, *extent in _columns(parts) if part.learned], np.int64).reshape(-1, 2)
        d_weight, d_bias, *d_parts = dense.layer_gradients(gradient, inputs, matrix.values, wanted)
        return [d_weight, d_bias[0], *(d_parts.pop(0) if part.learned else None for part in parts)]

    return tape.step(outputs, [matrix, bias, *parts], backward)


def _side_by_side(parts: Sequence[Node]) -> Array:
    return parts[0].values if len(parts) == 1 else np.concatenate([part.values for part in parts], axis=1)


def _columns(parts: Sequence[Node]) -> list[tuple[Node, int, int]]:
    end = 0
    return [(part, end, end := end + part.values.shape[1]) for part in parts]
