"""Steps of a few fixed shapes on data that stays on the GPU, each shape replayed from a CUDA graph."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.errors import InputError
from tailrex.kernels.gpu import SWITCH, opted_device, opted_for
from tailrex.kernels.windows import pack
from tailrex.nn.batch import Batch
from tailrex.nn.convolution import Resident
from tailrex.nn.network import Network
from tailrex.systems.settings import TREE_AGGREGATORS, Preset
from tailrex.training import team
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import CrossEntropy
from tailrex.training.optimizers import TritonAdam
from tailrex.training.steps import Plan, Stepper

COVERED: dict[str, tuple[Any, ...]] = {
    "encoder": ("pcnn", "cnn"),
    "aggregator": ("att", "shared-att", "one", "confident", *TREE_AGGREGATORS),
    "sides": ((),),
    "objective": ("cross-entropy", "adversarial"),
    "optimizer": ("adamw",),
}
"""Any other part does some of its work on the host."""
_NO_LABEL = -1


def require_covered(preset: Preset, device: torch.device) -> None:
    """Refuse what the opt-in cannot do, so that nobody times the plain path by mistake."""
    if (opted := opted_device()) is None:
        return
    for name, covered in COVERED.items():
        if (value := getattr(preset, name)) not in covered:
            raise InputError(f"{SWITCH}=1 does not cover {name} = {value!r}", "Unset it, or use --preset pcnn-att.")
    if not opted_for(device) or team.size() > 1:
        raise InputError(
            f"{SWITCH}=1 trains in one process, on {opted}", "Unset it, or leave out --device and torchrun."
        )


class _Padded(Batch):
    """A batch that knows only the bag of each sentence, which is all that the covered aggregators ask in training."""

    def __init__(self, bag: Tensor, bags: int) -> None:
        vars(self).update(bag=bag, device=bag.device, _bags=bags)

    def __len__(self) -> int:
        return vars(self)["_bags"]


class CapturedStepper(Stepper):
    """The host sends an epoch's indices once. A step is then a copy on the device and a replay, and nothing waits."""

    look_every = sys.maxsize
    objective: CrossEntropy
    optimizer: TritonAdam

    def __init__(self, network: Network, objective: CrossEntropy, data: Dataset) -> None:
        super().__init__(network, objective, data)
        instances, preset = (data.bags.sentence, data.marks), data.preset
        words, offsets, anchors = pack(data.words, data.starts, *instances, preset.max_length, preset.mask_names)
        self._sentences = Resident.of(words, offsets, anchors, data.device)
        self._rate = torch.zeros((), device=data.device)
        self._graphs: dict[tuple[int, int], tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def _optimizer(self) -> TritonAdam:
        return TritonAdam(self.trained, self.data.preset)

    def run(self, plan: Plan) -> Iterator[Tensor]:
        gold = queries = self.objective.labels[plan.examples]
        if self.data.preset.na_query == "drawn" and len(facts := gold[gold > 0]):
            queries = np.where(gold > 0, gold, facts[torch.randint(len(facts), gold.shape).numpy()])
        shapes, numbers = zip(*(_padded(plan, step.part, gold, queries) for step in plan.steps), strict=True)
        sent = torch.from_numpy(np.concatenate(numbers)).to(self.data.device).split([len(part) for part in numbers])
        for step, shape, given in zip(plan.steps, shapes, sent, strict=True):
            self._rate.fill_(step.rate)
            yield self._replay(given, shape) if given.is_cuda else self._step(given, shape)

    def _step(self, given: Tensor, shape: tuple[int, int]) -> Tensor:
        """`CrossEntropy.loss` and the update. All that varies between steps of one shape must be read from tensors."""
        instances, bag, gold, queries = given.split([shape[0], shape[0], shape[1], shape[1]])
        vectors = self.network.encoder(self._sentences.select(instances))
        (logits,) = self.network.readout.logits(vectors, _Padded(bag, shape[1]), queries)  # type: ignore[operator]
        loss = functional.cross_entropy(logits, gold, self.objective.class_weights, ignore_index=_NO_LABEL)
        loss.backward()
        self.optimizer.step(self._rate)
        return loss.detach()

    def _replay(self, given: Tensor, shape: tuple[int, int]) -> Tensor:
        if shape in self._graphs:
            graph, inputs, loss = self._graphs[shape]
            inputs.copy_(given)
            graph.replay()
            return loss.clone()
        # A new shape takes its step as usual, to compile and set up what a capture cannot. Capturing runs nothing.
        (stream, pool), graph, inputs = self._capturing, torch.cuda.CUDAGraph(), given.clone()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            taken = self._step(inputs, shape)
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, pool, stream):
            self._graphs[shape] = graph, inputs, self._step(inputs, shape)
        return taken

    @cached_property
    def _capturing(self) -> tuple[torch.cuda.Stream, Any]:
        """The graphs share their memory, since none keeps anything in it from one step to the next."""
        return torch.cuda.Stream(), torch.cuda.graph_pool_handle()


def _padded(plan: Plan, part: slice, gold: Array, queries: Array) -> tuple[tuple[int, int], Array]:
    """The numbers of sentences and bags, and end to end: each sentence's instance and bag, each bag's label and query.

    Added bags have no label, and the first of them takes the added sentences, which repeat the step's first.
    """
    offsets, bags = plan.offsets[part.start : part.stop + 1], part.stop - part.start
    instances = plan.instances[offsets[0] : offsets[-1]]
    shape = _bucket(len(instances)), _bucket(bags + 1)
    rows = np.full((2, shape[0]), [[instances[0]], [bags]]), np.full((2, shape[1]), [[_NO_LABEL], [0]])
    rows[0][:, : len(instances)], rows[1][:, :bags] = (instances, ragged.owners(offsets)), (gold[part], queries[part])
    return shape, np.concatenate(rows, axis=None)


def _bucket(size: int) -> int:
    """Rounded up by at most a quarter, to a number with three binary digits."""
    return size + -size % (1 << max(size.bit_length() - 3, 0))
