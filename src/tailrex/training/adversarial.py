"""DSGAN (Qin et al. 2018): find the distant labels that no sentence supports."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.nn.network import Network
from tailrex.training import team
from tailrex.training.dataset import Dataset

_NEGATIVES = 5000
_FITTING_STEPS, _ROUNDS, _CHUNKS = 100, 10, 5
_FITTING_RATE, _DISCRIMINATOR_RATE, _GENERATOR_RATE = 20.0, 2.0, 2.0


def clean_facts(network: Network, data: Dataset, rng: np.random.Generator) -> tuple[Array, Array]:
    """The facts, as `Bags.gold` gives them, for which the relation's generator accepts at least one sentence.

    The original freezes its convolutions during the game. Here all relations share the pretrained encoder, so each
    one's generator and discriminator are linear layers over it.
    """
    pairs, relations = data.bags.gold(data.relations)
    unrelated = np.setdiff1d(np.arange(len(data)), pairs)
    if len(unrelated) < 3:
        return pairs, relations
    negatives, _ = _encode(network, data, rng.permutation(unrelated)[:_NEGATIVES])
    centre = negatives.mean(0)
    negatives = _features(negatives - centre)[torch.from_numpy(rng.permutation(len(negatives))[: 3 * _NEGATIVES])]
    kept = np.zeros(len(pairs), bool)
    for relation in np.unique(relations):
        positives, owners = _encode(network, data, pairs[relations == relation])
        accepted = _play(_features(positives - centre), negatives).cpu().numpy()
        kept[relations == relation] = np.isin(pairs[relations == relation], owners[accepted])
    kept = np.array(team.from_first(kept.tolist()), bool)  # two devices may round differently
    return pairs[kept], relations[kept]


@torch.no_grad()
def _encode(network: Network, data: Dataset, pairs: Array) -> tuple[Tensor, Array]:
    batches = list(data.scoring_batches(pairs))
    owners = np.concatenate([batch.pairs[ragged.owners(batch.offsets)] for batch in batches])
    return torch.cat([network.encode(batch) for batch in batches]), owners


def _features(vectors: Tensor) -> Tensor:
    """Unit vectors, with a constant for the bias."""
    return functional.pad(functional.normalize(vectors, dim=1), (0, 1), value=0.3)


def _play(positives: Tensor, negatives: Tensor) -> Tensor:
    """Which of one relation's sentences its best generator takes to be true."""
    for_generator, for_discriminator, watched = negatives.tensor_split(3)
    generator, pretrained = _fit(positives, for_generator), _fit(positives, for_discriminator)
    watched = watched.mean(0)  # the discriminator's mean logit on NA sentences needs no more
    best, worst_damage = generator, -torch.inf
    baseline = (positives @ pretrained).sigmoid().mean()
    earlier_damage = torch.full((_CHUNKS,), float(watched @ pretrained))
    for _ in range(_ROUNDS):
        discriminator = pretrained
        for index, chunk in enumerate(positives[torch.randperm(len(positives))].tensor_split(_CHUNKS)):
            if not len(chunk):
                continue
            belief = (chunk @ generator).sigmoid()
            picked = belief.bernoulli()
            # The discriminator is told that the picked sentences are false. The truer they are, the more it suffers.
            discriminator = _climb(
                discriminator, chunk, 1 - picked - (chunk @ discriminator).sigmoid(), _DISCRIMINATOR_RATE
            )
            damage = float(watched @ discriminator)
            reward = (chunk @ discriminator).sigmoid() - baseline + damage - float(earlier_damage[index])
            earlier_damage[index] = max(damage, float(earlier_damage[index]))
            generator = _climb(generator, chunk, reward * picked * (1 - belief), _GENERATOR_RATE)
        if (damage := float(watched @ discriminator)) > worst_damage:
            best, worst_damage = generator, damage
    return positives @ best > 0


def _fit(positives: Tensor, negatives: Tensor) -> Tensor:
    """Logistic regression with the two classes weighing alike."""
    positives = positives[torch.randperm(len(positives))[: len(negatives)]]
    negatives = negatives[: max(len(positives), 200)]
    weights = positives.new_zeros(positives.shape[1])
    for _ in range(_FITTING_STEPS):
        weights = _climb(weights, positives, (-positives @ weights).sigmoid(), _FITTING_RATE / 2)
        weights = _climb(weights, negatives, -(negatives @ weights).sigmoid(), _FITTING_RATE / 2)
    return weights


def _climb(weights: Tensor, inputs: Tensor, slopes: Tensor, rate: float) -> Tensor:
    return weights + rate * slopes @ inputs / len(inputs)
