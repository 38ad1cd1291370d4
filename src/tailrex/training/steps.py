"""An epoch as a plan of steps, and the plain way to take them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.nn.network import Network
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import Objective, Step
from tailrex.training.optimizers import optimizer_for, rate_at


class Planned(NamedTuple):
    part: slice
    """Of the epoch's examples."""
    progress: float
    rate: float


class Plan(NamedTuple):
    """The examples in the order of one epoch, each with its pair and the instances sampled from its bag."""

    examples: Array
    pairs: Array
    instances: Array
    offsets: Array
    steps: list[Planned]


def plan_epoch(
    objective: Objective, data: Dataset, bags: int, rng: np.random.Generator, epoch: int, epochs: int
) -> Plan:
    preset = data.preset
    examples = rng.permutation(len(objective.pairs))
    if preset.transformer:  # pairs that share a sentence stay together, so that it is encoded once
        first_sentence = data.bags.sentence[data.bags.offsets[objective.pairs[examples]]]
        examples = examples[np.argsort(rng.permutation(len(data.bags.texts))[first_sentence], kind="stable")]
    pairs = objective.pairs[examples]
    instances, offsets = ragged.select(data.bags.offsets, pairs)
    if np.diff(offsets).max() > preset.bag_sentences:
        kept, offsets = ragged.sample_rows(offsets, preset.bag_sentences, rng)
        instances = instances[kept]
    parts = ragged.cut(ragged.offsets_of(data.lengths[instances])[offsets], preset.batch_tokens, bags)
    points, pace = [(epoch + (n + 0.5) / len(parts)) / epochs for n in range(len(parts))], bags / preset.batch_bags
    steps = [Planned(part, at, pace**0.5 * rate_at(at, preset)) for part, at in zip(parts, points, strict=True)]
    return Plan(examples, pairs, instances, offsets, steps)


class Stepper:
    """Takes the steps of a plan in one process, with a batch made for each."""

    look_every = 100
    """Steps between looks at the loss, each of which makes a GPU wait."""

    def __init__(self, network: Network, objective: Objective, data: Dataset) -> None:
        self.network, self.objective, self.data = network, objective, data
        self.trained = nn.ModuleList([network, objective.to(data.device)])
        self.optimizer = optimizer_for(self.trained, data.preset)

    def run(self, plan: Plan) -> Iterator[Tensor]:
        """Each step's loss, once the step is taken."""
        for part, progress, rate in plan.steps:
            loss = self._backward(plan, part, progress)
            self.optimizer.step(rate)
            yield loss.detach()

    def _backward(self, plan: Plan, part: slice, progress: float) -> Tensor:
        loss = self.objective.loss(self.network, self._step(plan, part, progress))
        loss.backward()
        return loss

    def _step(self, plan: Plan, part: slice, progress: float) -> Step:
        batch = self.data.part(plan.pairs, plan.instances, plan.offsets, part)
        return Step(self.objective.disguised(batch), plan.examples[part], progress)
