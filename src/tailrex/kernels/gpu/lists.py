"""The weighted sums of `kernels/lists.py`, reading each list where it lies."""

# Triton takes an annotation on a kernel's parameter as an instruction, so most have none.
# ruff: noqa: ANN001, ANN202
# mypy: allow-untyped-defs

import triton
import triton.language as tl
from torch import Tensor

_ENTRIES, _COLUMNS = tl.constexpr(16), tl.constexpr(64)


def exchange(table: Tensor, sums: Tensor, ids: Tensor, weights: Tensor, bounds: Tensor, backwards: bool) -> None:
    """Fill `sums` from `table`. Backwards, both are gradients, and `sums` is added to `table`."""
    grid = len(sums), triton.cdiv(table.shape[1], _COLUMNS.value)
    _exchange[grid](table, sums, ids, weights, bounds, table.shape[1], backwards)


@triton.jit
def _exchange(table, sums, ids, weights, bounds, width: tl.constexpr, backwards: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * _COLUMNS + tl.arange(0, _COLUMNS)
    start, end = tl.load(bounds + 2 * row), tl.load(bounds + 2 * row + 1)
    total = tl.load(sums + row * width + columns, (columns < width) & backwards, 0.0)
    for first in range(start, end, _ENTRIES):
        entries = (first + tl.arange(0, _ENTRIES))[:, None]
        at = table + tl.load(ids + entries, entries < end, 0).to(tl.int64) * width + columns[None, :]
        weight, inside = tl.load(weights + entries, entries < end, 0.0), (entries < end) & (columns[None, :] < width)
        if backwards:
            tl.atomic_add(at, weight * total[None, :], inside & (total[None, :] != 0), sem="relaxed")
        else:
            total += tl.sum(weight * tl.load(at, inside, 0.0), 0)
    if not backwards:
        tl.store(sums + row * width + columns, total, columns < width)
