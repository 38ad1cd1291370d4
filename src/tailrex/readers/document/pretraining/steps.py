"""Pretraining's batches, which worker processes draw at random, and the loss of each."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from tailrex.readers.document.augmentation import NameSwapper, only_mentions_of, recased, without_types
from tailrex.readers.document.batch import Batch
from tailrex.readers.document.encoders import Encoder
from tailrex.readers.document.learning import Example, Labels, incomplete_loss, labelled_batch
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import Passage, split_passages
from tailrex.readers.document.pretraining.episodes import Episodes
from tailrex.readers.document.relations import relation_logits

Draw = Callable[[np.random.Generator], Example]

_SORTED_BATCHES = 4
_USUAL_FACTS = 500
"""Of a batch. Losses are divided by a constant, so that a batch with few facts counts for little."""


class Stream(NamedTuple):
    """One kind of batch."""

    draw: Draw
    size: int
    share: float
    """Of all steps."""
    tagging: bool = False


def drawn_from(examples: Sequence[Example]) -> Draw:
    return lambda rng: examples[int(rng.integers(len(examples)))]


@dataclass
class Batches(IterableDataset):
    streams: Sequence[Stream]
    encoder: Encoder
    swap_names: NameSwapper
    seed: int
    variety: float = 1.0
    """Scales how often a document loses its capitals, its types or some of its entities, as users' documents do."""

    def __iter__(self) -> Iterator[tuple[bool, Batch, Labels]]:
        worker = get_worker_info()
        rng = np.random.default_rng([self.seed, worker.id if worker else 0])
        shares = np.array([stream.share for stream in self.streams])
        waiting: list[list[list[tuple[Passage, Example]]]] = [[] for _ in self.streams]
        while True:
            stream = self.streams[row := rng.choice(len(shares), p=shares / shares.sum())]
            waiting[row] = waiting[row] or self._of_like_length(stream, rng)
            if waiting[row]:
                chosen = waiting[row].pop(rng.integers(len(waiting[row])))
                yield stream.tagging, *labelled_batch(chosen, self.encoder.ends, rng)

    def _of_like_length(self, stream: Stream, rng: np.random.Generator) -> list[list[tuple[Passage, Example]]]:
        examples = [self._varied(stream.draw(rng), stream.tagging, rng) for _ in range(stream.size * _SORTED_BATCHES)]
        split = split_passages(self.encoder, [each.document for each in examples])
        chosen = [(own[rng.integers(len(own))], each) for own, each in zip(split, examples, strict=True) if own]
        chosen.sort(key=lambda each: len(each[0].ids))
        return [chosen[start : start + stream.size] for start in range(0, len(chosen), stream.size)]

    def _varied(self, example: Example, tagging: bool, rng: np.random.Generator) -> Example:
        document = self.swap_names(example.document, rng) if rng.random() < 0.5 else example.document
        case, types, entities = rng.random(3) / max(self.variety, 1e-9)
        if case < 0.04:
            document = recased(document, upper=case < 0.01)
        if types < 0.3 and not tagging:
            document = without_types(document, 1.0 if types < 0.2 else 0.5, rng)
        if entities < 0.25 and not tagging:
            count = len(document.entities)
            kept = np.flatnonzero(rng.random(count) < rng.random() ** 2 + (2 / count if count > 8 else 0))
            some = example.labels[example.labels[:, 3] > 0.5, :2].astype(int)
            pair = some[rng.integers(len(some))] if len(some) and rng.random() < 0.6 else rng.permutation(count)[:2]
            document = only_mentions_of(document, [*pair.tolist(), *kept.tolist()])
        return example._replace(document=document)


def losses(network: Network, batches: Batches, episodes: Episodes | None = None) -> Iterator[Callable[[], Tensor]]:
    device = network.encoder.device
    workers = min((os.cpu_count() or 1) // 4, 4)
    ahead = 4 * _SORTED_BATCHES if workers else None
    loader = DataLoader(batches, None, num_workers=workers, prefetch_factor=ahead, pin_memory=device.type == "cuda")
    for tagging, batch, labels in loader:
        if tagging:
            yield partial(_tagging_loss, network, batch.to(device))
        else:
            yield partial(_reading_loss, network, batch.to(device), labels.to(device), episodes)


def _tagging_loss(network: Network, batch: Batch) -> Tensor:
    untyped = (batch.kinds == 1) | (batch.kinds == 2)
    tags = (batch.kinds - 2).clamp(min=0).masked_fill(untyped | ~batch.real, -100)
    return 3 * functional.cross_entropy(network.tag(batch).flatten(0, 1), tags.flatten(), label_smoothing=0.01)


def _reading_loss(network: Network, batch: Batch, labels: Labels, episodes: Episodes | None) -> Tensor:
    tokens, pairs = network(batch)
    real = pairs.real.nonzero(as_tuple=True)
    features = pairs.both_ways[real]
    truth, coverage = (each[real] for each in labels.dense())
    loss = incomplete_loss(relation_logits(features, network.relations.known()), truth, coverage).sum()
    if episodes:
        composed = relation_logits(features, episodes.vectors())
        loss = loss + 0.3 * incomplete_loss(composed, truth, coverage).sum()
        episodes.remember(features.detach(), truth)
    if labels.evidence.shape[1] and pairs.mentioned.shape[2] > 1:
        chosen, row = labels.evidence[:3].unique(dim=1, return_inverse=True)
        logits = network.evidence(tokens, pairs, chosen).float()
        wanted = torch.zeros_like(logits).index_put_((row, labels.evidence[3]), logits.new_ones(()))
        loss = loss + 0.2 * functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
        # As in DREEAM, a pair's attention is led to its evidence.
        mass = (pairs.attention @ pairs.in_sentence[:, None])[tuple(chosen)].float()
        loss = loss - 0.1 * (wanted / wanted.sum(1, keepdim=True) * (mass + 1e-4).log()).sum()
    return loss / _USUAL_FACTS
