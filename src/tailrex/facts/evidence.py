"""From what a network reads in a sentence to how far the sentence counts as evidence.

Distant labels say which sentences go with a fact, not which state it. Three priors stand in for what they leave out.
"""

import numpy as np
import torch
from torch import Tensor

from tailrex.data.ragged import Array
from tailrex.nn.batch import Batch
from tailrex.training.dataset import Dataset

SUPPORTED = 0.5
"""From this `text_score` on, the evidence supports the fact."""
_UNSTATED = 0.49
"""Scales the score of a list or a denial, which keeps it below that."""
_NEAR, _NEUTRAL = 3, 5.5
"""Tokens between the mentions. Beyond the first, the odds fall with their square; at the second, they are unchanged."""
_FEW_FACTS, _USUALLY_STATED = 5, 0.8


def evidence_odds(train: Dataset) -> Array:
    """[R - 1]: a factor on each relation's odds.

    It favours a rare relation further than the readout does. It distrusts one whose training sentences are mostly
    lists, since its other sentences are then mostly lists that the wording rules missed.
    """
    pairs, relations = train.bags.gold(train.relations[1:])
    stating = (np.add.reduceat(~train.states_nothing, train.bags.offsets[:-1], dtype=int) / train.bags.sizes)[pairs]
    facts = np.bincount(relations, minlength=len(train.relations) - 1)
    stated = (np.bincount(relations, stating, len(facts)) + 2 * stating.mean()) / (facts + 2)
    rarity = max(facts.max(), _FEW_FACTS) / facts.clip(min=_FEW_FACTS)
    return (rarity**0.25 * np.minimum(stated / _USUALLY_STATED, 1) ** 4).astype(np.float32)


def as_evidence(sentence: Tensor, pooled: Tensor | None, data: Dataset, batch: Batch) -> tuple[Tensor, Tensor]:
    """Each sentence's score, and each bag's `text_score`, from the network's `sentence` and `pooled` scores."""
    if (by_relation := data.knowledge.arrays.get("evidence_odds")) is not None:
        gaps = np.abs(np.diff(batch.sentences.anchors)) - 1
        by_gap = (_NEUTRAL / gaps.clip(min=_NEAR).astype(np.float32)) ** 2
        by_relation = np.append(by_relation, np.ones(len(data.knowledge.added), np.float32))
        raised = (sentence * batch.tensor(by_gap)).mul_(batch.tensor(by_relation))
        sentence = raised.div_((1 - sentence).add_(raised).clamp_(min=1e-30))
    factors = np.where(data.states_nothing[batch.instances], np.float32(_UNSTATED), np.float32(1))
    best = batch.max(sentence := sentence.mul_(batch.tensor(factors)[:, None]))
    # The best sentence decides whether there is support, and all of them together how much.
    return sentence, best if pooled is None else torch.where(best >= SUPPORTED, (1 + pooled) / 2, _UNSTATED * pooled)
