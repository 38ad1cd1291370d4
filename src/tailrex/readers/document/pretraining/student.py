"""The small reader that is shipped. It learns from the teachers' labels and the model-written text."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import torch

from tailrex.data.documents import Document, Mention, Relation
from tailrex.readers.document.learning import Example
from tailrex.readers.document.pretraining.steps import Draw, Stream, drawn_from
from tailrex.readers.document.pretraining.teachers import Labelled
from tailrex.readers.document.pretraining.templates import TemplateExamples, Written
from tailrex.readers.document.pretraining.trainer import Phase, Trainer

ON_ALL = Phase("all text", 9000, 2e-4, 1e-3)


def teach(
    trainer: Trainer,
    data: Labelled,
    documents: Sequence[Example],
    sentences: Sequence[Example],
    written: Written,
    relations: Sequence[Relation],
    withheld: Collection[int] = (),
) -> None:
    """Nothing is learned about the `withheld` relations. At the end, a score of 0.5 gives the best held-out F1."""
    everyday, fields = (
        TemplateExamples(written, each, relations, data.rules) for each in (written.everyday, written.fields)
    )
    whole = _mixed([drawn_from(documents), drawn_from(data.complete)], [0.88, 0.12])
    short = _mixed([drawn_from(sentences), everyday], [0.62, 0.38])
    streams = [
        Stream(whole, 32, 0.5),
        Stream(partial(_joined, short), 96, 0.28),
        Stream(partial(_joined, fields), 48, 0.07),
        Stream(whole, 24, 0.09, tagging=True),
        Stream(partial(_joined, short), 96, 0.06, tagging=True),
    ]
    trainer.train(ON_ALL, [each._replace(draw=partial(_without, list(withheld), each.draw)) for each in streams])
    with torch.no_grad():
        trainer.network.relations.free[:, -1] -= torch.tensor(trainer.measure()[1]).logit().item()


def _mixed(draws: Sequence[Draw], shares: Sequence[float]) -> Draw:
    return lambda rng: draws[rng.choice(len(draws), p=shares)](rng)


def _without(relations: list[int], draw: Draw, rng: np.random.Generator) -> Example:
    example = draw(rng)
    coverage = example.coverage.copy()
    coverage[relations] = 0
    return example._replace(labels=example.labels[~np.isin(example.labels[:, 2], relations)], coverage=coverage)


def _joined(draw: Draw, rng: np.random.Generator) -> Example:
    """One to three short texts in a row. Being neighbours states nothing about their entities."""
    first, *others = (draw(rng) for _ in range(rng.choice([1, 1, 1, 2, 3])))
    for second in others:
        one, two = first.document, second.document
        if {each.name for each in one.entities} & {each.name for each in two.entities}:
            continue
        shift, count = len(one.text) + 1, len(one.entities)
        document = Document(
            one.id,
            f"{one.text} {two.text}",
            [*one.sentences, *((start + shift, end + shift) for start, end in two.sentences)],
            [*one.entities, *two.entities],
            [*one.mentions, *(Mention(row + count, start + shift, end + shift) for row, start, end in two.mentions)],
        )
        labels = np.concatenate([first.labels, second.labels + np.array([count, count, 0, 0, 0])])
        evidence = [(head + count, tail + count, row + len(one.sentences)) for head, tail, row in second.evidence]
        first = Example(document, labels, np.minimum(first.coverage, second.coverage), [*first.evidence, *evidence])
    return first
