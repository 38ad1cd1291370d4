"""The Adam step of `kernels/adam.py`, with its rate and count on the device, so that a CUDA graph can replay it."""

# Triton takes an annotation on a kernel's parameter as an instruction, so most have none.
# ruff: noqa: ANN001, ANN202
# mypy: allow-untyped-defs

import math

import triton
import triton.language as tl
from torch import Tensor

from tailrex.kernels.adam import BETAS, EPSILON

_FIRST, _SECOND, _EPSILON = map(tl.constexpr, (1 - BETAS[0], 1 - BETAS[1], EPSILON))
_LOG_FIRST, _LOG_SECOND = (tl.constexpr(math.log(beta)) for beta in BETAS)
_TILE = 1024


def step(
    table: Tensor,
    moments: Tensor,
    gradient: Tensor,
    rate: Tensor,
    steps: Tensor,
    factor: float,
    decay: float,
    lazy: bool,
) -> None:
    """Update `table` in place; `moments` is [2, ...]. With `lazy`, a row whose gradient is all zeros is left alone."""
    width = table.shape[1] if lazy else 1
    rows, columns = table.numel() // width, triton.next_power_of_2(width)
    together = max(_TILE // columns, 1)
    tensors = table, *moments, gradient.contiguous(), rate, steps
    _step[(triton.cdiv(rows, together),)](*tensors, rows, factor, decay, lazy, width, together, columns)


@triton.jit
def _step(
    table,
    means,
    squares,
    gradient,
    rate,
    steps,
    count,
    factor: tl.constexpr,
    decay: tl.constexpr,
    lazy: tl.constexpr,
    width: tl.constexpr,
    together: tl.constexpr,
    padded_width: tl.constexpr,
):
    rows = (tl.program_id(0).to(tl.int64) * together + tl.arange(0, together))[:, None]
    columns = tl.arange(0, padded_width)[None, :]
    at, chosen = rows * width + columns, (rows < count) & (columns < width)
    slope = tl.load(gradient + at, chosen, 0.0)
    if lazy:
        chosen = chosen & (tl.max((slope != 0).to(tl.int32), 1)[:, None] > 0)
    mean, square = tl.load(means + at, chosen, 0.0), tl.load(squares + at, chosen, 0.0)
    mean, square = mean + _FIRST * (slope - mean), square + _SECOND * (slope * slope - square)
    pace, done = tl.load(rate) * factor, tl.load(steps).to(tl.float32)
    change = mean / (1 - tl.exp(done * _LOG_FIRST)) / (tl.sqrt(square / (1 - tl.exp(done * _LOG_SECOND))) + _EPSILON)
    tl.store(means + at, mean, chosen)
    tl.store(squares + at, square, chosen)
    tl.store(table + at, tl.load(table + at, chosen, 0.0) * (1 - pace * decay) - pace * change, chosen)
