"""Train the network of a preset: pretraining, the choice of objective, and the loop."""

from pathlib import Path
from typing import cast

import numpy as np

from tailrex.nn.attention import SharedAttention
from tailrex.nn.committee import Committee
from tailrex.nn.network import Network
from tailrex.nn.readouts import SoftmaxReadout
from tailrex.progress import log
from tailrex.training.abreast import room_abreast
from tailrex.training.adversarial import clean_facts
from tailrex.training.dataset import Dataset
from tailrex.training.latent import HardEm, Perceptron
from tailrex.training.loop import Course, Validate, fit
from tailrex.training.objectives import CrossEntropy, MultiLabel, Objective, SoftLabel
from tailrex.training.selector import Selector
from tailrex.training.state import Epoch


def train_network(
    network: Network | Committee,
    data: Dataset,
    seed: int,
    validate: Validate | None,
    epochs: int | None,
    checkpoints: Path | None,
) -> list[Epoch]:
    preset, rng = data.preset, np.random.default_rng(seed)

    def kept(name: str) -> Path | None:
        return checkpoints / name if checkpoints else None

    if isinstance(network, Committee):
        history, fold, size = [], network.dealt.of(data.entities), len(network.members)
        members, streams, room = cast(list[Network], list(network.members)), rng.spawn(size), room_abreast(data)

        def course(index: int) -> Course:
            # An unrelated pair stands in for those that the other members have, which keeps the scores calibrated.
            objective, checkpoint = MultiLabel(data, (fold == size) + size * (fold == index)), kept(f"member-{index}")
            return Course(members[index], objective, data, streams[index], validate, epochs, checkpoint, index + 1)

        for first in range(0, size, room):
            history += fit(*map(course, range(size)[first : first + room]))
        network.eval()
        return history
    if preset.pretrain_epochs:
        log.info("pretraining the encoder")
        plain = SoftmaxReadout(SharedAttention(network.size, len(data.relations), preset.dropout))
        encoder_alone = Network(network.encoder, plain).to(data.device)
        fit(Course(encoder_alone, CrossEntropy(data), data, rng, None, preset.pretrain_epochs, kept("pretraining")))
    return fit(Course(network, objective_for(network, data, rng), data, rng, validate, epochs, kept("network")))


def objective_for(network: Network, data: Dataset, rng: np.random.Generator) -> Objective:
    if data.preset.aggregator == "joint":
        return MultiLabel(data, np.ones(len(data)))
    match data.preset.objective:
        case "soft-label":
            return SoftLabel(data)
        case "selector":
            return Selector(data, network.size)
        case "adversarial":
            facts = clean_facts(network.eval(), data, rng)
            log.info(
                "facts that the generators rejected: %d of %d",
                len(data.bags.facts) - len(facts[0]),
                len(data.bags.facts),
            )
            return CrossEntropy(data, facts)
        case "perceptron":
            return Perceptron(data)
        case "hard-em":
            return HardEm(data)
    return CrossEntropy(data)
