"""The one training loop."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np
import torch

from tailrex.errors import InputError
from tailrex.nn.devices import quick_products
from tailrex.nn.network import Network
from tailrex.nn.randomness import drawing_from
from tailrex.progress import log, track
from tailrex.training import curves, team
from tailrex.training.abreast import abreast
from tailrex.training.captured import CapturedStepper, can_capture
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import Objective
from tailrex.training.parallel import ParallelStepper
from tailrex.training.state import Epoch, State
from tailrex.training.steps import Stepper, plan_epoch
from tailrex.training.taped import TapedStepper, can_tape

Validate = Callable[[Network], float]

_FEWEST_STEPS, _FEWEST_BAGS = 32, 16


class Course:
    """The epochs of one network. Given `epochs`, it runs exactly that many.

    Each epoch is saved to `checkpoint`, and training goes on from what is there. `member` is its number in a committee.
    """

    def __init__(
        self,
        network: Network,
        objective: Objective,
        data: Dataset,
        rng: np.random.Generator,
        validate: Validate | None = None,
        epochs: int | None = None,
        checkpoint: Path | None = None,
        member: int | None = None,
    ) -> None:
        self.network, self._validate, self._checkpoint, self._member = network, validate, checkpoint, member
        self._preset = preset = data.preset
        self._bags = min(preset.batch_bags, max(len(objective.pairs) // _FEWEST_STEPS, _FEWEST_BAGS))
        needed = min(math.ceil(preset.min_steps / math.ceil(len(objective.pairs) / self._bags)), 10 * preset.epochs)
        self._fewest, self._planned = epochs or needed, epochs or max(preset.epochs, needed)
        self._stepper = _stepper_for(network, objective, data)
        self.state = State(self._stepper.trained, self._stepper.optimizer, rng)
        if checkpoint:
            with team.first_ahead(checkpoint.parent, checkpoint.name) as folder:
                self.state.restore(folder / checkpoint.name)  # type: ignore[operator]
        if self.state.history:
            log.info("resuming after epoch %d", len(self.state.history))

    @property
    def over(self) -> bool:
        done = len(self.state.history)
        return done >= self._planned or (done >= self._fewest and self.state.epochs_since_best >= self._preset.patience)

    @torch.enable_grad()  # the caller may have turned them off, which a tape would not notice
    def train(self, draw: curves.Draw, watched: bool, stop: Event) -> tuple[float, int]:
        """One epoch: its mean loss and its number of sentences."""
        stepper, state, losses, seen = self._stepper, self.state, [], 0
        plan = plan_epoch(stepper.objective, stepper.data, self._bags, state.rng, len(state.history), self._planned)
        steps = track(plan.steps, f"epoch {len(state.history) + 1}") if watched else plan.steps
        self.network.train()
        with nullcontext() if self._member is None else drawing_from(int(state.rng.integers(2**32)) + team.rank()):
            for (part, _, rate), loss in zip(steps, stepper.run(plan), strict=True):
                if stop.is_set():
                    return math.nan, 0
                losses.append(loss)
                if len(losses) - seen == stepper.look_every or len(losses) == len(plan.steps):
                    recent, seen = float(torch.stack(losses[seen:]).mean()), len(losses)
                    if not math.isfinite(recent):
                        remedy = f"Set a learning_rate below {self._preset.learning_rate}."
                        raise InputError("the loss is no longer finite", remedy)
                    draw(state.sentences + int(plan.offsets[part.stop]), {"loss": recent, "learning_rate": rate})
        self.network.eval()
        return float(torch.stack(losses).mean()), len(plan.instances)

    def conclude(self, epoch: Epoch, draw: curves.Draw) -> None:
        # One process validates, since all must agree on when to stop.
        auc = team.from_first(self._validate(self.network) if self._validate and team.rank() == 0 else None)
        self.state.record(replace(epoch, valid_auc=auc))
        number, speed = len(self.state.history), epoch.sentences / epoch.seconds
        validated = {} if auc is None else {"validation_auc": auc}
        draw(self.state.sentences, {"epoch_loss": epoch.loss, "sentences_per_second": speed} | validated)
        if self._planned <= 12 or number % 5 == 0:
            who = "" if self._member is None else f"member {self._member}, "
            figures = f"loss {epoch.loss:.4f}" + ("" if auc is None else f", validation AUC {100 * auc:.1f}")
            log.info("%sepoch %d of %d: %s, %.0f sentences/s", who, number, self._planned, figures, speed)
        if self._checkpoint and team.rank() == 0:
            self.state.save(self._checkpoint)


def fit(*courses: Course) -> list[Epoch]:
    """Train side by side, and leave each network at its best epoch. Returns one course's epochs after another's."""
    with ExitStack() as stack:
        draws = {each: stack.enter_context(curves.stage(each.network, each.state.sentences)) for each in courses}
        while running := [course for course in courses if not course.over]:
            start = time.perf_counter()
            with quick_products():
                # One that is over keeps its cores. More would round the others' sums otherwise after a resumption.
                jobs = (partial(each.train, draws[each], each is running[0]) for each in courses)
                results = abreast([job if each in running else None for job, each in zip(jobs, courses, strict=True)])
            seconds = (time.perf_counter() - start) / len(running)
            for course, (loss, sentences) in zip(running, results, strict=True):
                course.conclude(Epoch(loss, sentences, seconds, None), draws[course])
    for course in courses:
        course.state.return_to_best()
        course.network.eval()
    return [epoch for course in courses for epoch in course.state.history]


def _stepper_for(network: Network, objective: Objective, data: Dataset) -> Stepper:
    if team.size() > 1:
        return ParallelStepper(network, objective, data)
    if can_capture(objective, data):
        return CapturedStepper(network, objective, data)
    return (TapedStepper if can_tape(network, objective, data) else Stepper)(network, objective, data)
