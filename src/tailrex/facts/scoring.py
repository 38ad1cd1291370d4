"""Run a network over a data set, a batch at a time, and apply what was fitted after its training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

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
    for batch in data.scoring_batches():
        scores[batch.pairs] = _scores(network, data, batch, bool(data.knowledge.added)).pair.cpu().numpy()
    return scores


def score_with_evidence(network: nn.Module, data: Dataset, pairs: Array | None = None) -> Iterator[Scored]:
    for batch in track(data.scoring_batches(pairs), "scoring"):
        raw = _scores(network, data, batch, True)
        assert raw.sentence is not None
        sentence, text = as_evidence(raw.sentence, raw.text, data, batch)
        yield Scored(batch, raw.pair.cpu().numpy(), sentence.cpu().numpy(), text.cpu().numpy(), raw)


@torch.no_grad()
def _scores(network: nn.Module, data: Dataset, batch: Batch, evidence: bool) -> Scores:
    arrays = data.knowledge.arrays
    if "implications" not in arrays:
        scores = network(batch, evidence)
    else:
        rules, both_ways = arrays["implications"], reads_reverses(arrays["implications"])
        found = network(data.with_reverses(batch) if both_ways else batch, evidence)
        ways = [None if values is None else values.chunk(1 + both_ways) for values in found]
        implied = [both and imply(rules, *both) for both in ways[:3]]
        scores = Scores(*implied, *(both and both[0] for both in ways[3:]))  # type: ignore[arg-type]
    return _with_added(scores, arrays, batch) if data.knowledge.added else scores


def _with_added(scores: Scores, arrays: dict[str, Array], batch: Batch) -> Scores:
    def columns(features: Tensor | None, name: str) -> Tensor:
        rows = batch.tensor(arrays[name])
        return nn.functional.linear(features, rows[:, :-1], rows[:, -1]).sigmoid()  # type: ignore[arg-type]

    added = columns(scores.pair_features, "added_pair"), columns(scores.sentence_features, "added_sentence")
    widened = zip(("pair", "sentence", "text"), scores, (*added, batch.max(added[1])), strict=False)
    return scores._replace(**{name: torch.cat([old, new], dim=1) for name, old, new in widened if old is not None})
