"""Optimisers that touch only the rows of a sparse table that have a gradient."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn, optim

from tailrex.kernels import adam
from tailrex.kernels.gpu import uses_triton
from tailrex.kernels.threads import share_threads
from tailrex.nn.spans import Spans
from tailrex.nn.tape import Gradient, SomeRows
from tailrex.systems.settings import Preset

WARM_UP = 0.05
_PRETRAINED_RATE = 500
"""Under a learning rate of 0.002, this gives 1.3e-4 to an encoder of width 384 and 4.7e-5 to one of width 768."""


class Optimizer(Protocol):
    def step(self, rate: float) -> None:
        """Apply the gradients and clear them."""

    def state(self) -> Any:
        """What it has accumulated, as nested arrays and plain values."""

    def restore(self, state: Any) -> None: ...


class Group(NamedTuple):
    parameters: list[nn.Parameter]
    rate: float
    decay: float


def optimizer_for(module: nn.Module, preset: Preset) -> Optimizer:
    return optimizer_kind(module, preset)(module, preset)


def optimizer_kind(module: nn.Module, preset: Preset) -> Callable[[nn.Module, Preset], Optimizer]:
    device = next(module.parameters()).device
    if preset.optimizer == "adamw" and uses_triton(device):
        return TritonAdam
    if preset.optimizer == "adamw" and all(map(KernelAdam.suits, module.parameters())):
        return KernelAdam
    return TorchOptimizer


def rate_at(progress: float, preset: Preset) -> float:
    """The learning rate at a point between 0 and 1 of the run."""
    if preset.optimizer == "sgd":
        return preset.learning_rate
    return preset.learning_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


class KernelAdam:
    """AdamW on the CPU, lazy where the gradient is sparse. A dense one counts as a single long row."""

    def __init__(self, module: nn.Module, preset: Preset) -> None:
        self._steps = 0
        self._states = {
            parameter: (torch.zeros(parameter.shape), torch.zeros(parameter.shape), group)
            for group in _groups(module, preset)
            for parameter in group.parameters
        }

    @staticmethod
    def suits(parameter: Tensor) -> bool:
        """The kernel takes bare addresses. A user's encoder may have parameters of any kind."""
        return parameter.is_cpu and parameter.dtype == torch.float32 and parameter.is_contiguous()

    def step(self, rate: float) -> None:
        self.apply({each: _on_host(each.grad) for each in self._states if each.grad is not None}, rate)
        for parameter in self._states:
            parameter.grad = None

    def apply(self, gradients: Mapping[Tensor, Gradient | None], rate: float) -> None:
        """Their arrays are contiguous."""
        self._steps += 1
        jobs, rates, rows, end = [], [], [np.zeros(1, np.int64)], 1
        for parameter, (means, squares, group) in self._states.items():
            if (gradient := gradients.get(parameter)) is None:
                continue
            if isinstance(gradient, SomeRows):
                values, first, end = gradient.values, end, end + len(gradient.rows)
                extent = math.prod(values.shape[1:]), first, end
                rows.append(gradient.rows)
            else:
                values, extent = gradient, (gradient.size, 0, 1)
            jobs.append((parameter.data_ptr(), means.data_ptr(), squares.data_ptr(), values.ctypes.data, *extent))
            rates.append((rate * group.rate, group.decay))
        if jobs:
            adam.step(np.array(jobs), np.concatenate(rows), np.array(rates), self._steps, share_threads())

    def state(self) -> Any:
        return self._steps, [each.numpy() for state in self._states.values() for each in state[:2]]

    def restore(self, state: Any) -> None:
        self._steps = state[0]
        for moments, saved in zip(self.state()[1], state[1], strict=True):
            moments[...] = saved


def _on_host(gradient: Tensor) -> Gradient:
    if not gradient.is_sparse:
        return gradient.contiguous().numpy()
    (rows,) = gradient._indices().numpy()
    if (rows[1:] > rows[:-1]).all():  # as our own gradients are, though autograd forgets it
        return SomeRows(rows, gradient._values().contiguous().numpy())
    return _on_host(gradient.coalesce())


class TritonAdam:
    """The same from dense gradients, with all that changes from step to step in tensors on the device."""

    def __init__(self, module: nn.Module, preset: Preset) -> None:
        self._steps = torch.zeros((), dtype=torch.long, device=next(module.parameters()).device)
        self._states = [
            (parameter, parameter.new_zeros(2, *parameter.shape), group, index == 0)
            for index, group in enumerate(_groups(module, preset))
            for parameter in group.parameters
        ]

    def step(self, rate: float | Tensor) -> None:
        from tailrex.kernels.gpu.adam import step

        self._steps += 1
        rate = rate if isinstance(rate, Tensor) else torch.full((), rate, device=self._steps.device)
        for parameter, moments, group, lazy in self._states:
            gradient, parameter.grad = parameter.grad, None
            if gradient is not None:
                step(parameter.detach(), moments, gradient.to_dense(), rate, self._steps, group.rate, group.decay, lazy)

    def state(self) -> Any:
        return int(self._steps), [moments.cpu().numpy() for _, moments, _, _ in self._states]

    def restore(self, state: Any) -> None:
        self._steps.fill_(state[0])
        for (_, moments, _, _), saved in zip(self._states, state[1], strict=True):
            moments.copy_(torch.from_numpy(saved))


class TorchOptimizer:
    """The same on any device, or plain SGD."""

    def __init__(self, module: nn.Module, preset: Preset) -> None:
        kinds = [optim.SGD] * 4 if preset.optimizer == "sgd" else [optim.SparseAdam, *[optim.AdamW] * 3]
        self._parts = [
            (kind([{"params": group.parameters, "weight_decay": group.decay}]), group.rate)
            for kind, group in zip(kinds, _groups(module, preset), strict=True)
        ]

    def step(self, rate: float) -> None:
        for part, factor in self._parts:
            part.param_groups[0]["lr"] = rate * factor
            part.step()
            part.zero_grad()

    def state(self) -> Any:
        return [
            _converted(part.state_dict()["state"], torch.Tensor, lambda x: x.cpu().numpy()) for part, _ in self._parts
        ]

    def restore(self, state: Any) -> None:
        for (part, _), saved in zip(self._parts, state, strict=True):
            part.load_state_dict(part.state_dict() | {"state": _converted(saved, np.ndarray, torch.from_numpy)})


def _converted(states: dict[int, dict[str, Any]], kind: type, convert: Callable[[Any], Any]) -> dict[int, Any]:
    return {
        index: {name: convert(value) if isinstance(value, kind) else value for name, value in state.items()}
        for index, state in states.items()
    }


def sparse_tables(module: nn.Module) -> list[nn.Parameter]:
    return [part.weight for part in module.modules() if isinstance(part, nn.Embedding) and part.sparse]  # type: ignore[misc]


def _groups(module: nn.Module, preset: Preset) -> list[Group]:
    """Sparse tables, pretrained weights, other matrices, and the rest."""
    parts, tables = list(module.modules()), sparse_tables(module)
    pretrained = [weight for part in parts if isinstance(part, Spans) for weight in part.pretrained.parameters()]
    apart = {id(weight) for weight in tables + pretrained}
    others = [weight for weight in module.parameters() if id(weight) not in apart]
    width = min((weight.shape[0] for weight in pretrained if weight.dim() == 1), default=1)
    return [
        Group(tables, preset.table_rate, 0.0),
        Group([weight for weight in pretrained if weight.requires_grad], _PRETRAINED_RATE * width**-1.5, 0.0),
        Group([weight for weight in others if weight.dim() > 1], 1.0, preset.weight_decay),
        Group([weight for weight in others if weight.dim() <= 1], 1.0, 0.0),
    ]
