"""From what a network reads in a sentence to how far the sentence counts as evidence.

Distant labels say which sentences go with a fact, not which state it. Three priors stand in for what they leave out.
"""

import numpy as np
import torch
from torch import Tensor

from tailrex.data.ragged import Array
from tailrex.nn.batch import Batch, Scores
from tailrex.nn.joint import FEW_FACTS
from tailrex.training.dataset import Dataset

SUPPORTED = 0.5
"""From this `text_score` on, the evidence supports the fact."""
_UNSTATED = 0.49
"""Scales the score of a list or a denial, which keeps it below that."""
_NEAR, _NEUTRAL = 3, 5.5
"""Tokens between the mentions. Beyond the first, the odds fall with their square; at the second, they are unchanged."""
_USUALLY_STATED = 0.8
_HELPED_FACTS = 60
"""A relation with more has enough to learn from, and is raised less."""
_LOWERING_FADES, _RAISING_FADES = (0.1, 0.7), (0.1, 0.35)
"""Between these shares of facts with support. Raising fades sooner, since it can pass off a near miss as evidence."""


def evidence_priors(train: Dataset, unaided: float) -> Array:
    """[3, R - 1]: a shift of each relation's log-odds, and the weights of the priors where they lower and raise those.

    The shift favours a rare relation further than the readout does. It distrusts one whose training sentences are
    mostly lists, since its others are then mostly lists that the wording rules missed. `unaided` is the share of
    held-out facts that have support without the priors. Where that is high the labels are clean, and no prior is used.
    """
    pairs, relations = train.bags.gold(train.relations[1:])
    stating = train.stating_shares()[pairs]
    facts = np.bincount(relations, minlength=len(train.relations) - 1)
    stated = (np.bincount(relations, stating, len(facts)) + 2 * stating.mean()) / (facts + 2)
    facts = facts.clip(min=FEW_FACTS)
    shifts = np.log(facts.max() / facts) / 4 + 4 * np.log(np.clip(stated / _USUALLY_STATED, 1e-3, 1))
    lowering, raising = (
        np.full(len(facts), np.interp(unaided, fade, (1, 0))) for fade in (_LOWERING_FADES, _RAISING_FADES)
    )
    return np.array([shifts, lowering, raising * np.minimum(_HELPED_FACTS / facts, 1)], np.float32)


def as_evidence(scores: Scores, data: Dataset, batch: Batch, columns: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Each sentence's score, and each bag's `text_score`: for every relation, or for each bag's `columns` [B, k]."""
    sentence, pooled, own = scores.sentence, scores.text, None
    assert sentence is not None
    if columns is not None:
        sentence = sentence.gather(1, own := batch.spread(columns))
        pooled = None if pooled is None else pooled.gather(1, columns)
    if (priors := data.knowledge.arrays.get("evidence_priors")) is not None and priors[1].any():
        added = len(data.knowledge.added)
        table = batch.tensor(np.pad(priors, ((0, 0), (0, added))) if added else priors)
        shifts, lowering, raising = (table if own is None else table[:, own]).unbind()
        gaps = (np.abs(np.diff(batch.sentences.anchors)) - 1).clip(min=_NEAR).astype(np.float32)
        prior = shifts + batch.tensor(2 * np.log(_NEUTRAL / gaps))
        sentence = torch.minimum(prior * lowering, prior * raising).add_(sentence.logit()).sigmoid_()
    if (unstated := data.states_nothing[batch.instances]).any():
        sentence = sentence.mul_(batch.tensor(np.where(unstated, np.float32(_UNSTATED), np.float32(1)))[:, None])
    best = batch.max(sentence)
    # The best sentence decides whether there is support, and all of them together how much.
    return sentence, best if pooled is None else torch.where(best >= SUPPORTED, (1 + pooled) / 2, _UNSTATED * pooled)
