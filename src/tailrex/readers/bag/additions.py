"""Relations added to a trained model: linear discriminants on the features that its network already computes."""

from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import brentq
from scipy.special import expit
from torch import nn

from tailrex.data.ragged import Array
from tailrex.embeddings.knowledge import Knowledge
from tailrex.errors import InputError
from tailrex.readers.bag.scoring import Scored, score_with_evidence
from tailrex.training.dataset import Dataset

_BACKGROUND = 2048
_SHRINKAGE = 0.5
"""Of the background's covariance, as a multiple of the mean variance."""
_DESCRIPTION_WEIGHT = 0.5
"""The example pairs that a description is worth."""
_REVERSES = 0.4
"""How far the examples count against the relation when reversed. Not fully, as it may hold both ways."""


class Background:
    """Gathers the network's features of some ordinary pairs, and the mean features of each relation's likely facts."""

    def __init__(self, pairs: int) -> None:
        self._every = pairs // _BACKGROUND + 1
        self._parts: dict[str, list[Array]] = {}
        self._sums: dict[str, Array] = {}

    def add(self, scored: Scored) -> None:
        batch, raw = scored.batch, scored.raw
        assert raw.pair_features is not None and raw.sentence_features is not None
        drawn = np.flatnonzero(batch.pairs % self._every == 0)
        for name, features, scores, rows in (
            ("pair", raw.pair_features, scored.pair, drawn),
            ("sentence", raw.sentence_features, scored.sentence, batch.offsets[drawn]),
        ):
            self._parts.setdefault(name, []).append(features[batch.tensor(rows)].half().cpu().numpy())
            # In PyTorch, since NumPy's own threads would compete with those that score the next batch.
            weights = batch.tensor(scores) ** 2
            sums = torch.column_stack([weights.T @ features, weights.sum(0)])
            self._sums[name] = self._sums.get(name, 0) + sums.cpu().numpy()

    def arrays(self) -> dict[str, Array]:
        samples = {f"background_{name}": np.concatenate(parts) for name, parts in self._parts.items()}
        return samples | {f"typical_{name}": sums[:, :-1] / (sums[:, -1:] + 1e-20) for name, sums in self._sums.items()}


def with_relation(network: nn.Module, examples: Dataset, name: str, description: str) -> Knowledge:
    """The knowledge of `examples`, which may have no pair, with a further relation that holds for them all."""
    knowledge, arrays = examples.knowledge, examples.knowledge.arrays
    if "background_pair" not in arrays:
        remedy = "Train fast or accurate with this release, and with validation pairs."
        raise InputError("this model cannot take further relations", remedy)
    if name in (*knowledge.relations, *knowledge.added):
        raise InputError(f"the model already has the relation {name!r}", "Give the new one another name.")
    likeness = _likeness(description, [knowledge.descriptions[other] for other in knowledge.relations[1:]])
    if not likeness.any() and not len(examples):
        cause = f"no word of {description!r} describes a relation that the model has"
        raise InputError(cause, "Give example pairs, or a longer description.")

    sums, reversed_sums = (
        _summed(network, examples.both_ways, np.arange(len(examples)) + first) for first in (0, len(examples))
    )
    # It is taken to be as common as the median relation. Evidence is judged under a flatter prior, as in `nn.joint`.
    facts = np.bincount(arrays["facts"][:, 1])
    median, rows = np.median(facts[facts > 0]), {}
    for kind, expected in (("pair", median), ("sentence", np.sqrt(median * facts.max()))):
        prior = _DESCRIPTION_WEIGHT * likeness
        typical = (sums[kind] + prior @ arrays[f"typical_{kind}"]) / (len(examples) + prior.sum())
        background = arrays[f"background_{kind}"].astype(float)
        typical -= (
            _REVERSES * (reversed_sums[kind] - len(examples) * background.mean(axis=0)) / (len(examples) + prior.sum())
        )
        share = min(expected / len(arrays["pairs"]), 0.5)
        row = _discriminant(typical, background, len(examples), share)
        rows[f"added_{kind}"] = np.vstack([*arrays.get(f"added_{kind}", []), row]).astype(np.float32)

    widened = replace(
        knowledge,
        added=[*knowledge.added, name],
        support=knowledge.support | {name: len(examples.bags.sentence)},
        descriptions=knowledge.descriptions | {name: description},
        arrays=arrays | rows,
    )
    head, tail = examples.entities[examples.entities.all(axis=1)].T
    given = np.stack([head, np.full_like(head, widened.fact_relations.index(name)), tail], axis=1)
    widened.arrays["known"] = np.concatenate([arrays["known"], given], dtype=np.int32)
    return widened


def _summed(network: nn.Module, data: Dataset, pairs: Array) -> dict[str, Array]:
    """The features of these pairs, and the mean features of each one's sentences."""
    sums = {"pair": np.zeros(1), "sentence": np.zeros(1)}
    for batch, *_, raw in score_with_evidence(network, data, pairs):
        assert raw.pair_features is not None and raw.sentence_features is not None
        for kind, features in (("pair", raw.pair_features), ("sentence", batch.mean(raw.sentence_features))):
            sums[kind] = sums[kind] + features.sum(0).cpu().numpy()
    return sums


def _likeness(description: str, others: list[str]) -> Array:
    """Weights that sum to 1 and favour the few most like it, or zeros if it shares no part of a word with any."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True).fit_transform(
        [description, *others]
    )
    cosines = (vectors[1:] @ vectors[0].T).toarray().ravel() ** 6
    return cosines / (cosines.sum() or 1)


def _discriminant(typical: Array, background: Array, examples: int, share: float) -> Array:
    """Weights, then a bias, under which that `share` of the background holds the relation."""
    mean = background.mean(axis=0)
    covariance = (background - mean).T @ (background - mean) / len(background)
    ridge = _SHRINKAGE * covariance.diagonal().mean() + 1e-9
    weights = np.linalg.solve(covariance + ridge * np.eye(len(mean)), typical - mean)
    # The examples' own distance would overstate that of other facts, so the slope only follows their number.
    weights *= min(1 + 0.6 * examples**0.5, 3) / (np.std(background @ weights) or 1)
    logits = background @ weights
    bias = brentq(lambda bias: expit(logits + bias).mean() - share, -logits.max() - 50, -logits.min() + 50)
    return np.append(weights, bias)
