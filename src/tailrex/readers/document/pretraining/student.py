"""The small reader that is shipped. It learns from public labels or the teachers', and from model-written text."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from tailrex.readers.document.learning import Example
from tailrex.readers.document.pretraining.joining import joined, piece_of
from tailrex.readers.document.pretraining.steps import Draw, Stream, drawn_from
from tailrex.readers.document.pretraining.teachers import Labelled, covered, relabelled_documents, relabelled_sentences
from tailrex.readers.document.pretraining.trainer import Phase, Trainer

ON_PARTIAL = Phase("partial labels", 6600, 1.3e-4, 6e-4, (0.0, 0.76))
ON_COMPLETE = Phase("complete labels", 3100, 1.3e-4, 6e-4, (0.76, 1.0))
ON_RELABELLED = Phase("the teachers' labels", 9000, 2e-4, 1e-3)

Schedule = list[tuple[Phase, list[Stream]]]


def from_labels(data: Labelled, everyday: Draw, fields: Draw) -> Schedule:
    """Small batches, for a CPU. The few fully labelled documents count most at the end, when they are still fresh."""
    partial_labels, complete = drawn_from(data.partial), drawn_from(data.complete)
    sentences, everyday, fields = (partial(joined, each) for each in (drawn_from(data.sentences), everyday, fields))

    pieces = _pieces(partial_labels)

    def streams(documents: Draw, *shares: float) -> list[Stream]:
        kinds: list[tuple[Draw, int]] = [
            (documents, 2),
            (complete, 2),
            (sentences, 10),
            (everyday, 16),
            (fields, 12),
            (pieces, 3),
        ]
        reading = [Stream(*kind, share) for kind, share in zip(kinds, shares, strict=False)]
        return [*reading, Stream(partial_labels, 2, shares[-2], True), Stream(everyday, 16, shares[-1], True)]

    doubted = drawn_from(covered(data.partial, data.coverage / 2))
    return [
        (ON_PARTIAL, streams(partial_labels, 0.46, 0.02, 0.10, 0.13, 0.05, 0.11, 0.10, 0.03)),
        (ON_COMPLETE, streams(doubted, 0.22, 0.26, 0.05, 0.19, 0.05, 0.13, 0.08, 0.02)),
    ]


def from_teachers(data: Labelled, everyday: Draw, fields: Draw, work: Path) -> Schedule:
    whole = _mixed([drawn_from(relabelled_documents(data, work)), drawn_from(data.complete)], [0.88, 0.12])
    short = partial(joined, _mixed([drawn_from(relabelled_sentences(data, work)), everyday], [0.62, 0.38]))
    reading = [
        Stream(whole, 32, 0.42),
        Stream(_pieces(whole), 48, 0.08),
        Stream(short, 96, 0.28),
        Stream(partial(joined, fields), 48, 0.07),
    ]
    return [(ON_RELABELLED, [*reading, Stream(whole, 24, 0.09, True), Stream(short, 96, 0.06, True)])]


def teach(trainer: Trainer, schedule: Schedule, withheld: list[int]) -> None:
    """Nothing is learned about the `withheld` relations. At the end, a score of 0.5 gives the best held-out F1."""
    for phase, streams in schedule:
        trainer.train(phase, [each._replace(draw=partial(_without, withheld, each.draw)) for each in streams])
    with torch.no_grad():
        trainer.network.relations.free[:, -1] -= torch.tensor(trainer.measure()[1]).logit().item()


def _pieces(documents: Draw) -> Draw:
    return partial(joined, partial(piece_of, documents), counts=(2, 3, 4))


def _mixed(draws: Sequence[Draw], shares: Sequence[float]) -> Draw:
    return lambda rng: draws[rng.choice(len(draws), p=shares)](rng)


def _without(relations: list[int], draw: Draw, rng: np.random.Generator) -> Example:
    example = draw(rng)
    while (
        np.isin(example.labels[example.labels[:, 3] == 1, 2], relations).any() and len(example.document.sentences) == 1
    ):
        example = draw(rng)
    coverage = example.coverage.copy()
    coverage[relations] = 0
    return example._replace(labels=example.labels[~np.isin(example.labels[:, 2], relations)], coverage=coverage)
