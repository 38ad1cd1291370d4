"""Run a network over a data set, a batch at a time, and apply what was fitted after its training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.facts.evidence import as_evidence
from tailrex.facts.implications import imply, reads_reverses
from tailrex.nn.batch import Batch, Scores
from tailrex.progress import track
from tailrex.training.dataset import Dataset


class Scored(NamedTuple):
    """Columns are `Knowledge.predicted`."""

    batch: Batch
    pair: Array
    """[B, R - 1]."""
    sentence: Array
    """[S, R - 1]: how surely each sentence, alone, states the fact."""
    text: Array
    """[B, R - 1]: `text_score`."""
    raw: Scores
    """As the network gave them."""


def score_matrix(network: nn.Module, data: Dataset) -> Array:
    """[pairs, R - 1]."""
    scores = np.empty((len(data), len(data.knowledge.predicted)), np.float32)
    for batch, raw in _scored(network, data, None, bool(data.knowledge.added)):
        scores[batch.pairs] = raw.pair.cpu().numpy()
    return scores


def score_with_evidence(network: nn.Module, data: Dataset, pairs: Array | None = None) -> Iterator[Scored]:
    for batch, raw in track(_scored(network, data, pairs, True), "scoring"):
        sentence, text = as_evidence(raw, data, batch)
        yield Scored(batch, raw.pair.cpu().numpy(), sentence.cpu().numpy(), text.cpu().numpy(), raw)


def score_best(network: nn.Module, data: Dataset, count: int) -> tuple[Array, Array, Array]:
    """Each [pairs, count], best first: relations as columns of `Knowledge.predicted`, scores and text scores."""
    found = np.empty((3, len(data), count), np.float32)
    for batch, raw in track(_scored(network, data, None, True), "scoring"):
        scores, best = raw.pair.topk(count)
        # One copy from the device, and so one wait for it.
        found[:, batch.pairs] = torch.stack([best, scores, as_evidence(raw, data, batch, best)[1]]).cpu().numpy()
    return found[0].astype(np.int32), found[1], found[2]


@torch.no_grad()
def _scored(network: nn.Module, data: Dataset, pairs: Array | None, evidence: bool) -> Iterator[tuple[Batch, Scores]]:
    knowledge, rules = data.knowledge, data.knowledge.arrays.get("implications")
    with_reverses = rules is not None and reads_reverses(rules)
    # Where the data has the reverses too, one pass scores both. Else they are scored only for the rules' sake.
    borrowed = with_reverses and (pairs is not None or not data.is_both_ways)
    source = data.both_ways if borrowed else data
    pairs = np.arange(len(source) // 2) if with_reverses and pairs is None else pairs
    for batch in source.scoring_batches(pairs, with_reverses):
        scores = network(batch, evidence)
        if rules is not None:
            implied = (
                part if part is None else imply(rules, part, part.roll(len(part) // 2, 0)) for part in scores[:3]
            )
            scores = Scores._make([*implied, *scores[3:]])
        if borrowed:
            half = batch.pairs[: len(batch) // 2]
            batch = data.batch(half, *ragged.select(data.bags.offsets, half))
            scores = Scores._make(part if part is None else part[: len(part) // 2] for part in scores)
        yield batch, _with_added(scores, knowledge.arrays, batch) if knowledge.added else scores


def _with_added(scores: Scores, arrays: dict[str, Array], batch: Batch) -> Scores:
    def columns(features: Tensor | None, name: str) -> Tensor:
        rows = batch.tensor(arrays[name])
        return nn.functional.linear(features, rows[:, :-1], rows[:, -1]).sigmoid()  # type: ignore[arg-type]

    added = columns(scores.pair_features, "added_pair"), columns(scores.sentence_features, "added_sentence")
    widened = zip(("pair", "sentence", "text"), scores, (*added, batch.max(added[1])), strict=False)
    return scores._replace(**{name: torch.cat([old, new], dim=1) for name, old, new in widened if old is not None})
