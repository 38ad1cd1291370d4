"""Larger encoders that fill in the labels which the public data lacks.

DocRED's training documents miss two in three true facts. Teachers that have also seen fully labelled documents
relabel them out of fold, so that none has learned to suppress the facts it is asked about. A last teacher learns from
those labels, and labels every pair of the single sentences.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch

from tailrex.data.ragged import Array
from tailrex.readers.document.catalogue import default_relations
from tailrex.readers.document.learning import Example
from tailrex.readers.document.pretraining.labelling import (
    Scores,
    as_rows,
    as_scores,
    find_further_mentions,
    load_list,
    save_lists,
    score_documents,
    with_mentions,
)
from tailrex.readers.document.pretraining.rules import Rules
from tailrex.readers.document.pretraining.sources import Sources
from tailrex.readers.document.pretraining.steps import Stream, drawn_from
from tailrex.readers.document.pretraining.trainer import Phase, Trainer

FOLDS = 3
ON_PARTIAL = Phase("partial labels", 1900, 5e-5, 7e-4)
ON_COMPLETE = Phase("complete labels", 500, 2.5e-5, 3e-4)
ON_RELABELLED = Phase("new labels", 1500, 4e-5, 5e-4)
_UNLISTED = 0.05
"""The coverage of a relation that a set of documents was not labelled for."""


class Labelled:
    """The sources, with the labels that rules add and with an estimate of what each still misses."""

    def __init__(self, sources: Sources) -> None:
        self.rules, count = Rules(sources.complete), len(sources.relations)
        is_default = np.arange(count) < len(default_relations())
        partial = [self.rules.complete(each) for each in sources.partial]
        found, true = (_facts_per_document(each, count) for each in (partial, sources.complete))
        smoothing = 4 / len(sources.complete)
        self.coverage = np.where(is_default, ((found + smoothing / 2) / (true + smoothing)).clip(0.1, 0.8), _UNLISTED)
        self.partial = covered(partial, self.coverage)
        self.complete = covered(sources.complete, np.where(is_default, 1, _UNLISTED))
        sentences = [self.rules.complete(each, doubt=0.2) for each in sources.sentences]
        self.sentences = covered(sentences, np.where(is_default, 0.4, 0.8))


def covered(examples: Sequence[Example], coverage: Array) -> list[Example]:
    return [each._replace(coverage=coverage) for each in examples]


def _facts_per_document(examples: Sequence[Example], count: int) -> Array:
    labels = np.concatenate([each.labels for each in examples])
    return np.bincount(labels[:, 2].astype(int), labels[:, 3], count) / len(examples)


def label_fold(trainer: Trainer, data: Labelled, fold: int, work: Path) -> None:
    others = [each for row, each in enumerate(data.partial) if row % FOLDS != fold]
    sentences = drawn_from(data.sentences)
    trainer.train(ON_PARTIAL, [Stream(drawn_from(others), 12, 0.78), Stream(sentences, 64, 0.22)])
    doubted = drawn_from(covered(others, data.coverage / 2))
    streams = [Stream(drawn_from(data.complete), 8, 0.5), Stream(doubted, 8, 0.45), Stream(sentences, 48, 0.05)]
    trainer.train(ON_COMPLETE, streams)
    if fold == 0:
        safetensors.torch.save_file(trainer.network.state_dict(), work / "teacher.safetensors")
    scored = score_documents(trainer.network, trainer.encoder, [each.document for each in data.partial[fold::FOLDS]])
    save_lists(work / f"fold-{fold}.npz", scores=list(map(as_rows, scored)))


def label_all(trainer: Trainer, data: Labelled, work: Path) -> None:
    network, encoder = trainer.network, trainer.encoder
    network.load_state_dict(safetensors.torch.load_file(work / "teacher.safetensors"))
    documents = drawn_from(relabelled_documents(data, work))
    streams = [Stream(documents, 20, 0.62), Stream(drawn_from(data.complete), 12, 0.1)]
    streams += [Stream(drawn_from(data.sentences), 96, 0.13), Stream(documents, 16, 0.15, tagging=True)]
    trainer.train(ON_RELABELLED, streams)
    sentences = [each.document for each in data.sentences]
    mentions = find_further_mentions(network, encoder, sentences)
    on_sentences = score_documents(network, encoder, list(map(with_mentions, sentences, mentions)))
    on_documents = score_documents(network, encoder, [each.document for each in data.partial])
    lists = {"documents": list(map(as_rows, on_documents)), "sentences": list(map(as_rows, on_sentences))}
    save_lists(work / "teacher.npz", mentions=mentions, **lists)


def relabelled_documents(data: Labelled, work: Path) -> list[Example]:
    """By the folds' teachers, and by the last one too once it has spoken."""
    folds = [load_list(work / f"fold-{fold}.npz", "scores") for fold in range(FOLDS)]
    later = load_list(work / "teacher.npz", "documents") if (work / "teacher.npz").exists() else None
    examples, coverage = [], np.ones(len(data.coverage))
    for row, example in enumerate(data.partial):
        # Bayes' rule: a fact that the labellers left out is less likely, the more of its kind they found.
        scores = {
            cell: score * (1 - found) / (1 - score * found)
            for cell, score in as_scores(folds[row % FOLDS][row // FOLDS]).items()
            for found in [min(data.coverage[cell[2]], 0.5)]
        }
        if later:
            second = as_scores(later[row])
            scores = {cell: (scores.get(cell, 0) + second.get(cell, 0)) / 2 for cell in scores | second}
        examples.append(_with_scores(example, scores)._replace(coverage=coverage))
    return examples


def relabelled_sentences(data: Labelled, work: Path) -> list[Example]:
    mentions, rows = (load_list(work / "teacher.npz", name) for name in ("mentions", "sentences"))
    coverage = np.ones(len(data.coverage))
    return [
        _with_scores(example, as_scores(scores))._replace(
            document=with_mentions(example.document, tagged), coverage=coverage
        )
        for example, tagged, scores in zip(data.sentences, mentions, rows, strict=True)
    ]


def _with_scores(example: Example, scores: Scores) -> Example:
    """A sure label stands, and a less sure one meets the teacher's score halfway."""
    for head, tail, relation, truth, coverage in example.labels.tolist():
        cell = int(head), int(tail), int(relation)
        if coverage:
            score = scores.get(cell, 0)
            scores[cell] = truth if truth in (0, 1) else max(score, (truth + score) / 2)
    return example._replace(labels=np.array([(*cell, score, 1.0) for cell, score in scores.items()]).reshape(-1, 5))
