"""The one training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from tailrex.errors import InputError
from tailrex.nn.devices import quick_products
from tailrex.nn.network import Network
from tailrex.progress import log, track
from tailrex.training import curves, team
from tailrex.training.captured import CapturedStepper, can_capture
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import Objective
from tailrex.training.parallel import ParallelStepper
from tailrex.training.state import Epoch, State
from tailrex.training.steps import Plan, Stepper, plan_epoch

Validate = Callable[[Network], float]

_FEWEST_STEPS, _FEWEST_BAGS = 32, 16


def fit(
    network: Network,
    objective: Objective,
    data: Dataset,
    rng: np.random.Generator,
    validate: Validate | None = None,
    epochs: int | None = None,
    checkpoint: Path | None = None,
) -> list[Epoch]:
    """Train, and leave the network at its best epoch by `validate`. Given `epochs`, it runs exactly that many.

    Each epoch is saved to `checkpoint`, and training goes on from what is there.
    """
    preset = data.preset
    bags = min(preset.batch_bags, max(len(objective.pairs) // _FEWEST_STEPS, _FEWEST_BAGS))
    fewest = min(math.ceil(preset.min_steps / math.ceil(len(objective.pairs) / bags)), 10 * preset.epochs)
    planned = epochs or max(preset.epochs, fewest)
    stepper = _stepper_for(network, objective, data)
    state, first = State(stepper.trained, stepper.optimizer, rng), team.rank() == 0
    if checkpoint:
        with team.first_ahead(checkpoint.parent, checkpoint.name) as folder:
            state.restore(folder / checkpoint.name)  # type: ignore[operator]
    if state.history:
        log.info("resuming after epoch %d", len(state.history))
    with curves.stage(network, state.sentences) as draw:
        for number in range(len(state.history), planned):
            if epochs is None and number >= fewest and state.epochs_since_best >= preset.patience:
                break
            start = time.perf_counter()
            plan = plan_epoch(objective, data, bags, rng, number, planned)
            epoch = Epoch(_train(stepper, plan, state, draw), len(plan.instances), time.perf_counter() - start, None)
            # One process validates, since all must agree on when to stop.
            state.record(replace(epoch, valid_auc=team.from_first(validate(network) if validate and first else None)))
            _report(state, planned, draw)
            if checkpoint and first:
                state.save(checkpoint)
    state.return_to_best()
    network.eval()
    return state.history


def _stepper_for(network: Network, objective: Objective, data: Dataset) -> Stepper:
    if team.size() > 1:
        return ParallelStepper(network, objective, data)
    return (CapturedStepper if can_capture(objective, data) else Stepper)(network, objective, data)


def _train(stepper: Stepper, plan: Plan, state: State, draw: curves.Draw) -> float:
    """One epoch, and its mean loss."""
    stepper.network.train()
    losses, seen = [], 0
    with quick_products():
        steps = track(plan.steps, f"epoch {len(state.history) + 1}")
        for (part, _, rate), loss in zip(steps, stepper.run(plan), strict=True):
            losses.append(loss)
            if len(losses) - seen == stepper.look_every or len(losses) == len(plan.steps):
                recent, seen = float(torch.stack(losses[seen:]).mean()), len(losses)
                if not math.isfinite(recent):
                    remedy = f"Set a learning_rate below {stepper.data.preset.learning_rate}."
                    raise InputError("the loss is no longer finite", remedy)
                draw(state.sentences + int(plan.offsets[part.stop]), {"loss": recent, "learning_rate": rate})
    stepper.network.eval()
    return float(torch.stack(losses).mean())


def _report(state: State, planned: int, draw: curves.Draw) -> None:
    number, last = len(state.history), state.history[-1]
    speed = last.sentences / last.seconds
    validated = {} if last.valid_auc is None else {"validation_auc": last.valid_auc}
    draw(state.sentences, {"epoch_loss": last.loss, "sentences_per_second": speed} | validated)
    if planned <= 12 or number % 5 == 0:
        auc = "" if last.valid_auc is None else f", validation AUC {100 * last.valid_auc:.1f}"
        log.info("epoch %d of %d: loss %.4f%s, %.0f sentences/s", number, planned, last.loss, auc, speed)
