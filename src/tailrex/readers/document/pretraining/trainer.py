"""One network's way through the phases of pretraining, which can be stopped and taken up again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch

from tailrex.progress import log
from tailrex.readers.document.augmentation import NameSwapper
from tailrex.readers.document.encoders import Encoder
from tailrex.readers.document.learning import Example, optimise
from tailrex.readers.document.network import Network
from tailrex.readers.document.pretraining.episodes import Episodes
from tailrex.readers.document.pretraining.labelling import best_f1, score_documents
from tailrex.readers.document.pretraining.steps import Batches, Stream, losses

_CHECKPOINT_SECONDS = 600


class Phase(NamedTuple):
    name: str
    steps: int
    encoder_rate: float
    head_rate: float
    span: tuple[float, float] = (0.0, 1.0)
    """Its part of one rise and fall of the rates."""


@dataclass
class Trainer:
    network: Network
    encoder: Encoder
    swap_names: NameSwapper
    held_out: Sequence[Example]
    checkpoint: Path
    """Holds the weights and the steps taken. The optimiser starts afresh from it."""
    seed: int = 0
    variety: float = 1.0
    length: float = 1.0
    """Scales every phase's steps."""
    episodes: Episodes | None = None

    def __post_init__(self) -> None:
        self._taken = self._before = 0
        if self.checkpoint.exists():
            weights = safetensors.torch.load_file(self.checkpoint)
            self._taken = int(weights.pop("taken"))
            self.network.load_state_dict(weights)

    def train(self, phase: Phase, streams: Sequence[Stream]) -> None:
        steps = max(round(phase.steps * self.length), 1)
        first, saved = self._taken - self._before, time.monotonic()

        def progress(step: int) -> float:
            nonlocal saved
            done = first + step
            self._taken = self._before + done
            if done == steps or time.monotonic() > saved + _CHECKPOINT_SECONDS:
                saved = time.monotonic()
                self._save()
            if step and (done == steps or done % max(steps // 4, 50) == 0):
                log.info("%s, step %d of %d: held-out F1 %.3f from %.2f", phase.name, done, steps, *self.measure())
                self.network.train()
            low, high = phase.span
            return 1.0 if done == steps else low + (high - low) * done / steps

        if first < steps:
            batches = Batches(streams, self.encoder, self.swap_names, self.seed << 20 | self._taken, self.variety)
            each = losses(self.network, batches, self.episodes)
            optimise(self.network, each, progress, phase.encoder_rate, phase.head_rate)
        self._before += steps

    def measure(self) -> tuple[float, float]:
        documents = [each.document for each in self.held_out]
        return best_f1(score_documents(self.network.eval(), self.encoder, documents), self.held_out)

    def _save(self) -> None:
        unfinished = self.checkpoint.with_suffix(".part")
        safetensors.torch.save_file(self.network.state_dict() | {"taken": torch.tensor(self._taken)}, unfinished)
        unfinished.replace(self.checkpoint)
