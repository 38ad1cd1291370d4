"""Steps of a few fixed shapes on data that stays on the GPU, each shape replayed from a CUDA graph."""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tailrex.data import ragged
from tailrex.kernels.gpu import uses_triton
from tailrex.kernels.windows import pack
from tailrex.nn.convolution import Resident
from tailrex.nn.network import Network
from tailrex.training.abreast import in_advance
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import Objective, Step
from tailrex.training.optimizers import TritonAdam
from tailrex.training.steps import Plan, Planned, Stepper
from tailrex.training.windows import Key, Shape, Stretch, WindowStep, staged, window

_STRETCH = 2**19
"""Bags times relations. The host prepares the next stretches while the GPU trains on one."""
_FEWEST_RELATIONS = 128


def can_capture(objective: Objective, data: Dataset) -> bool:
    """Other parts choose their shapes by the contents of a batch."""
    preset = data.preset
    fixed = preset.encoder in ("pcnn", "cnn") and preset.aggregator != "dpen" and not preset.transformer
    return uses_triton(data.device) and fixed and objective.fed and preset.optimizer == "adamw"


class _Prepared(NamedTuple):
    steps: list[Planned]
    whole: Step
    feeds: dict[Key, Any]
    shapes: Sequence[Shape]
    numbers: Tensor
    """Those of each step's window, end to end."""


class CapturedStepper(Stepper):
    """The host sends the feeds of many steps at once. A step is then a copy on the device and a replay."""

    look_every = sys.maxsize
    optimizer: TritonAdam

    def __init__(self, network: Network, objective: Objective, data: Dataset) -> None:
        super().__init__(network, objective, data)
        instances, preset = (data.bags.sentence, data.marks), data.preset
        words, offsets, anchors = pack(data.words, data.starts, *instances, preset.max_length, preset.mask_names)
        self._sentences, self._stretch = Resident.of(words, offsets, anchors, data.device), Stretch(data.device)
        self._rate = torch.zeros((), device=data.device)
        self._graphs: dict[Shape, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def run(self, plan: Plan) -> Iterator[Tensor]:
        starts = np.array([step.part.start for step in plan.steps] + [plan.steps[-1].part.stop])
        bags = _STRETCH // max(len(self.data.relations), _FEWEST_RELATIONS)
        stretches = (plan.steps[steps] for steps in ragged.cut(starts, bags, len(plan.steps)))
        for steps, whole, feeds, shapes, numbers in in_advance(partial(self._prepare, plan), stretches):
            if self._stretch.move_to(whole, feeds):
                self._graphs.clear()
                vars(self).pop("_pool", None)  # it ends with its last graph
            sent = numbers.to(self.data.device, non_blocking=True).split([2 * sum(shape) for shape in shapes])
            for step, shape, given in zip(steps, shapes, sent, strict=True):
                self._rate.fill_(step.rate)
                yield self._replay(given, shape) if given.is_cuda else self._take(given, shape)

    def _prepare(self, plan: Plan, steps: list[Planned]) -> _Prepared:
        first = steps[0].part.start
        whole = self._step(plan, slice(first, steps[-1].part.stop), steps[0].progress)
        windows = (window(whole.batch.offsets, part.start - first, part.stop - first) for part, _, _ in steps)
        shapes, numbers = zip(*windows, strict=True)
        joined = staged(np.concatenate(numbers), self.data.device)
        return _Prepared(steps, whole, self._stretch.compute(whole), shapes, joined)

    def _take(self, given: Tensor, shape: Shape) -> Tensor:
        """All that varies between steps of one shape must be read from tensors."""
        loss = self.objective.loss(self.network, WindowStep(self._stretch, self._sentences, given, shape))
        loss.backward()
        self.optimizer.step(self._rate)
        return loss.detach()

    def _replay(self, given: Tensor, shape: Shape) -> Tensor:
        if shape in self._graphs:
            graph, inputs, loss = self._graphs[shape]
            inputs.copy_(given)
            graph.replay()
            return loss.clone()
        # A new shape takes its step as usual, to compile and set up what a capture cannot. Capturing runs nothing.
        stream, graph, inputs = self._stream, torch.cuda.CUDAGraph(), given.clone()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            taken = self._take(inputs, shape)
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, self._pool, stream, capture_error_mode="thread_local"):
            self._graphs[shape] = graph, inputs, self._take(inputs, shape)
        return taken

    @cached_property
    def _stream(self) -> torch.cuda.Stream:
        return torch.cuda.Stream()

    @cached_property
    def _pool(self) -> Any:
        """The graphs share their memory, since none keeps anything in it from one step to the next."""
        return torch.cuda.graph_pool_handle()
