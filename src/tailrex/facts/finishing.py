"""What is fitted once a network is trained, mostly to the validation pairs."""

import numpy as np
import pyarrow as pa
import torch
from torch import nn

from tailrex.data.ragged import Array
from tailrex.data.splits import joins
from tailrex.data.tables import positions
from tailrex.facts.precision import judge
from tailrex.nn.joint import JointReadout
from tailrex.progress import log
from tailrex.readers.bag.additions import Background
from tailrex.readers.bag.calibration import fit_shifts
from tailrex.readers.bag.evidence import SUPPORTED, evidence_priors
from tailrex.readers.bag.implications import fit_implications
from tailrex.readers.bag.scoring import score_matrix, score_with_evidence
from tailrex.training.dataset import Dataset


def finish(network: nn.Module, train: Dataset, valid: Dataset, negative_share: float) -> None:
    """Calibrate the network, and add to its knowledge. `negative_share` of all unlinked pairs were drawn as NA."""
    knowledge, is_joint = valid.knowledge, valid.preset.aggregator == "joint"
    pairs, relations = valid.bags.gold(knowledge.predicted)
    facts = pairs[relations >= 0], relations[relations >= 0]
    if is_joint and len(pairs):
        _calibrate(network, valid, facts)
        knowledge.arrays["evidence_priors"] = evidence_priors(train, _share_supported(network, valid, facts))
    weights = np.where(joins(valid.bags.pairs, valid.bags.pairs.take(pairs)), 1, 1 / negative_share)
    judged, background = [], Background(len(valid))
    for scored in score_with_evidence(network, valid):
        judged.append(judge(scored, facts, weights))
        if is_joint:
            background.add(scored)
    if len(pairs):
        knowledge.arrays["judged"] = np.concatenate(judged)
    knowledge.arrays |= background.arrays()


def _share_supported(network: nn.Module, valid: Dataset, facts: tuple[Array, Array]) -> float:
    """Of the facts that have a sentence whose wording could state them."""
    supported, possible = 0, int(np.count_nonzero(valid.stating_shares()[facts[0]]))
    for batch, _, _, text, _ in score_with_evidence(network, valid, np.unique(facts[0])):
        bag = positions(pa.array(facts[0]), pa.array(batch.pairs))
        supported += int(np.count_nonzero(text[bag[bag >= 0], facts[1][bag >= 0]] >= SUPPORTED))
    return supported / possible if possible else 1.0


def _calibrate(network: nn.Module, valid: Dataset, facts: tuple[Array, Array]) -> None:
    if valid.preset.implications:
        scores, reverses = np.split(score_matrix(network, valid.both_ways), 2)
        rules, own_shares = fit_implications(scores, reverses, facts)
        if len(rules):
            log.info("rules by which one relation implies another: %d", len(rules))
            valid.knowledge.arrays["implications"] = rules
    else:
        scores, own_shares = score_matrix(network, valid), None
    shifts = torch.from_numpy(fit_shifts(scores, facts[1], own_shares))
    for part in network.modules():
        if isinstance(part, JointReadout):
            part.shifts.copy_(shifts)
