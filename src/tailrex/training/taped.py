"""Steps of the joint readout on a CPU that go from the batch to the optimiser on a `Tape`, without autograd."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import torch
from torch import Tensor

from tailrex.nn.convolution import Convolution
from tailrex.nn.network import Network
from tailrex.nn.on_host import OnHost
from tailrex.nn.tape import Tape
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import MultiLabel, Objective
from tailrex.training.optimizers import KernelAdam, optimizer_kind
from tailrex.training.steps import Plan, Stepper


def can_tape(network: Network, objective: Objective, data: Dataset) -> bool:
    """Any other part leaves its gradient to autograd."""
    is_joint = isinstance(objective, MultiLabel) and not data.preset.transformer
    own_parts = is_joint and type(network.encoder) is Convolution
    return own_parts and optimizer_kind(network, data.preset) is KernelAdam


class TapedStepper(Stepper):
    objective: MultiLabel
    optimizer: KernelAdam

    def run(self, plan: Plan) -> Iterator[Tensor]:
        encoder, one = cast(Convolution, self.network.encoder), np.ones((1, 1), np.float32)
        views = {each: each.detach().numpy() for each in (*self.network.parameters(), *self.network.buffers())}
        for part, progress, rate in plan.steps:
            step, tape = self._step(plan, part, progress), Tape(views)
            vectors = encoder.recorded(tape, step.batch.sentences)
            loss = self.objective.total(OnHost(step.batch, tape=tape), self.network, vectors, step)
            self.optimizer.apply(tape.gradients([loss], [one]), rate)
            yield torch.from_numpy(loss.values.reshape(()))
