"""Everything that the loop needs to go on after an epoch, exactly as if it had not stopped."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import nn

from tailrex import checkpoints
from tailrex.data.ragged import Array
from tailrex.training.optimizers import Optimizer

Weights = dict[str, Array]


@dataclass(frozen=True)
class Epoch:
    loss: float
    sentences: int
    seconds: float
    """Of training, without validation. Members that train side by side divide theirs evenly."""
    valid_auc: float | None


@dataclass
class State:
    module: nn.Module
    optimizer: Optimizer
    rng: np.random.Generator
    history: list[Epoch] = field(default_factory=list)
    best_weights: Weights | None = None

    @property
    def sentences(self) -> int:
        """Trained on so far."""
        return sum(epoch.sentences for epoch in self.history)

    @property
    def epochs_since_best(self) -> int:
        """Of equally good epochs, the last counts."""
        return int(np.argmax([epoch.valid_auc or 0 for epoch in reversed(self.history)])) if self.history else 0

    def record(self, epoch: Epoch) -> None:
        self.history.append(epoch)
        if epoch.valid_auc is not None and not self.epochs_since_best:
            self.best_weights = {name: values.copy() for name, values in self._weights().items()}

    def return_to_best(self) -> None:
        if self.best_weights:
            self._set_weights(self.best_weights)

    def save(self, path: Path) -> None:
        random = self.rng.bit_generator.state, torch.get_rng_state().numpy()
        checkpoints.save(path, [self._weights(), self.optimizer.state(), random, self.history, self.best_weights])

    def restore(self, path: Path) -> None:
        if saved := checkpoints.restore(path, Epoch):
            weights, moments, (self.rng.bit_generator.state, torch_state), self.history, self.best_weights = saved
            self._set_weights(weights)
            self.optimizer.restore(moments)
            torch.set_rng_state(torch.from_numpy(torch_state))

    def _weights(self) -> Weights:
        return {name: values.cpu().numpy() for name, values in self.module.state_dict().items()}

    def _set_weights(self, weights: Weights) -> None:
        self.module.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
