"""Run a network over a data set, a batch at a time, and apply what was fitted after its training."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.kernels.threads import own_turn
from tailrex.nn.batch import Batch, Scores
from tailrex.progress import track
from tailrex.readers.bag.evidence import as_evidence
from tailrex.readers.bag.implications import imply, reads_reverses
from tailrex.training.abreast import room_abreast, side_by_side
from tailrex.training.dataset import Dataset

Result = TypeVar("Result")

_FEW_SENTENCES = 64
"""A progress bar would take longer to draw than these to score."""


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

    def keep(batch: Batch, raw: Scores) -> None:
        scores[batch.pairs] = raw.pair.cpu().numpy()

    list(_scored(network, data, None, bool(data.knowledge.added), keep))
    return scores


def score_with_evidence(network: nn.Module, data: Dataset, pairs: Array | None = None) -> Iterable[Scored]:
    def judged(batch: Batch, raw: Scores) -> Scored:
        sentence, text = as_evidence(raw, data, batch)
        return Scored(batch, raw.pair.cpu().numpy(), sentence.cpu().numpy(), text.cpu().numpy(), raw)

    return _tracked(network, data, pairs, judged)


def score_best(network: nn.Module, data: Dataset, count: int) -> tuple[Array, Array, Array]:
    """Each [pairs, count], best first: relations as columns of `Knowledge.predicted`, scores and text scores."""
    relations = np.empty((len(data), count), np.int32)
    scores, text_scores = np.empty(relations.shape, np.float32), np.empty(relations.shape, np.float32)

    def keep(batch: Batch, raw: Scores) -> None:
        values, best = raw.pair.topk(count)
        found: Sequence[Tensor] = best, values, as_evidence(raw, data, batch, best)[1]
        if not best.is_cpu:  # one copy from the device, and so one wait for it
            found = torch.stack([part.float() for part in found]).cpu().unbind()
        relations[batch.pairs], scores[batch.pairs], text_scores[batch.pairs] = map(Tensor.numpy, found)

    list(_tracked(network, data, None, keep))
    return relations, scores, text_scores


def _tracked(
    network: nn.Module, data: Dataset, pairs: Array | None, then: Callable[[Batch, Scores], Result]
) -> Iterable[Result]:
    _ = data.states_nothing  # once, on all cores, before the workers need it
    scored = _scored(network, data, pairs, True, then)
    return track(scored, "scoring") if len(data.marks) > _FEW_SENTENCES else scored


def _scored(
    network: nn.Module, data: Dataset, pairs: Array | None, evidence: bool, then: Callable[[Batch, Scores], Result]
) -> Iterator[Result]:
    """What `then` makes of each batch's scores. It may run on several threads at once."""
    knowledge, rules = data.knowledge, data.knowledge.arrays.get("implications")
    with_reverses = rules is not None and reads_reverses(rules)
    # Where the data has the reverses too, one pass scores both. Else they are scored only for the rules' sake.
    borrowed = with_reverses and (pairs is not None or not data.is_both_ways)
    source = data.both_ways if borrowed else data
    pairs = np.arange(len(source) // 2) if with_reverses and pairs is None else pairs

    def score(batch: Batch) -> Result:
        with torch.no_grad(), own_turn():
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
        return then(batch, _with_added(scores, knowledge.arrays, batch) if knowledge.added else scores)

    # Other readouts keep the cores busy within a batch, and would gain little for each worker's memory.
    room = room_abreast(data) if data.preset.aggregator == "joint" else 1
    return side_by_side(score, source.scoring_batches(pairs, with_reverses), room)


def _with_added(scores: Scores, arrays: dict[str, Array], batch: Batch) -> Scores:
    def columns(features: Tensor | None, name: str) -> Tensor:
        rows = batch.tensor(arrays[name])
        return nn.functional.linear(features, rows[:, :-1], rows[:, -1]).sigmoid()  # type: ignore[arg-type]

    added = columns(scores.pair_features, "added_pair"), columns(scores.sentence_features, "added_sentence")
    widened = zip(("pair", "sentence", "text"), scores, (*added, batch.max(added[1])), strict=False)
    return scores._replace(**{name: torch.cat([old, new], dim=1) for name, old, new in widened if old is not None})
