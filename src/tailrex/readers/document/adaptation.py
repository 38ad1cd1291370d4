"""Adapt a reader to a user's facts and text, within a budget, and keep only what held-out labels show to help."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from tailrex.data.documents import Document
from tailrex.errors import InputError
from tailrex.progress import log
from tailrex.readers.document.catalogue import default_relations
from tailrex.readers.document.excerpts import Verdicts, sample_excerpts
from tailrex.readers.document.finetuning import features_of, finetune
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import Passage
from tailrex.readers.document.probe import PairTable, average_precision, fit, pair_table, top_precision
from tailrex.readers.document.reader import DocumentReader, constrained
from tailrex.readers.document.relations import inverted, relation_logits

SAMPLE = 1_500_000
"""Characters."""
TRAINING_TOKENS = 400_000
_EPOCHS = 4
_FOLDS = 5
_SPREADS = {"threshold": 0.001, "vectors": 0.12}
"""How far a vector's weights may move. With the first, only its scale and bias do."""
_USUAL_COVERAGE = 0.7
_LEAST_COVERAGE = (100, 1000), (0.25, 0.8)
"""By the number of labels. Only a small graph can excuse a reader whose surest facts are not in it."""
_SAME = 0.5
"""The share of a known relation's facts that the graph must have under another, for the two to be one."""
_MANY_FACTS = 10
_PLENTY = 150
"""So many labels of a relation are enough to train the network on, and to judge it by a fifth of them."""
_MOST_TRAINED = 16
"""The budget trains the network for a few relations. Shared among many, it would only teach their types."""


def adapt(
    reader: DocumentReader,
    documents: Iterable[Document],
    facts: pa.Table,
    *,
    rejected: pa.Table | None = None,
    marked: bool = False,
    epochs: int | None = None,
    seed: int = 0,
) -> tuple[DocumentReader, dict[str, Any]]:
    """The adapted reader, and a record of what was done. `facts` and `rejected` are `TRIPLES`.

    A relation with a Wikidata id that the reader knows stays as it is: a graph's labels, which miss most facts, would
    only teach it to list fewer. With `marked`, only each document's first pair is labelled.
    """
    verdicts, pretrained = _verdicts(reader, facts, rejected), bool(reader.catalogue.relations)
    sample = sample_excerpts(documents if verdicts else (), verdicts, len(reader.relations), SAMPLE, marked, seed)
    table, passages = pair_table(reader, sample.excerpts, marked)
    learned = ((table.labels > 0) & (table.weights > 0)).any(0).nonzero()[:, 0].tolist()
    if not learned and not pretrained:
        cause = "this encoder has not been pretrained to read, and the text holds none of your facts"
        raise InputError(cause, "Give facts that the text states, or leave --encoder out.")
    if not learned:
        return reader, {}
    record: dict[str, Any] = {"excerpts": len(sample.excerpts), "labels": int((table.labels > 0).sum())}
    log.info("adapting on %(labels)d labels in %(excerpts)d excerpts", record)

    network, vectors = reader.network, reader.vectors.cpu().clone()
    same = _start_from_known(reader, table, learned, vectors) if pretrained else {}
    record["same_as"] = {reader.relations[row].id: name for row, name in same.items()}
    if learned := [row for row in sorted({*learned, *_well_attested(reader, facts)}) if row not in same]:
        # Copies of one text fall into one fold.
        folds = torch.tensor([zlib.crc32(f"{seed}{each.document.text}".encode()) % _FOLDS for each in sample.excerpts])
        offsets = torch.from_numpy(sample.boost[learned]).float().log()
        problem = _Problem(table.columns(learned), folds[table.places[:, 0]], vectors[learned], offsets)
        network, vectors[learned], outcome = _learn(reader, passages, problem, epochs, seed)
        record |= outcome
    return replace(reader, network=network, vectors=constrained(vectors, reader.relations).to(reader.device)), record


class _Problem(NamedTuple):
    """The relations to learn are the columns of `table`, and the rows of `start` and `offsets`."""

    table: PairTable
    folds: Tensor
    start: Tensor
    offsets: Tensor

    def fitted(self, rows: Tensor, coverage: float, spread: float) -> Tensor:
        table = self.table.take(rows)
        return fit(table, self.start, self.offsets, coverage, spread) if len(table.features) else self.start

    def cross_validated(self, folds: int, spread: float) -> Tensor:
        """The logits of the pairs in the first `folds`, by vectors that were fitted to the other pairs."""
        logits = torch.zeros(self.table.labels.shape)
        for held in (self.folds == fold for fold in range(folds)):
            logits[held] = relation_logits(self.table.features[held], self.fitted(~held, _USUAL_COVERAGE, spread))
        return logits[self.folds < folds] + self.offsets


def _learn(
    reader: DocumentReader, passages: Sequence[Passage], problem: _Problem, epochs: int | None, seed: int
) -> tuple[Network, Tensor, dict[str, Any]]:
    """Of the ways in `_SPREADS` and training the whole network, the one that ranks held-out labels best."""
    table, untrained = problem.table, not reader.catalogue.relations
    most = int((table.labels > 0).sum(0).max())
    trains = bool(epochs) or untrained or (most >= _PLENTY and len(problem.start) <= _MOST_TRAINED)
    folds = 1 if trains or most >= _PLENTY else _FOLDS
    held = table.take(problem.folds < folds)
    logits = {way: problem.cross_validated(folds, spread) for way, spread in _SPREADS.items()}
    measured = {way: average_precision(held, each) for way, each in logits.items()}
    kept = max(measured, key=measured.__getitem__)
    coverage = max(top_precision(held, logits[kept]), float(np.interp(int((table.labels > 0).sum()), *_LEAST_COVERAGE)))
    network, vectors = reader.network, None
    if trains:
        rest = problem.folds != 0 if problem.folds.any() else problem.folds == 0
        size = sum(len(passages[each].ids) for each in table.places[rest, 1].unique().tolist())
        tokens = epochs * size if epochs else min(_EPOCHS * size, TRAINING_TOKENS)
        start = problem.fitted(rest, coverage, _SPREADS[kept])
        trained, rows = finetune(reader, passages, table.take(rest), start, problem.offsets, coverage, tokens, seed)
        scored = relation_logits(features_of(trained, reader, passages, held), rows) + problem.offsets
        measured["network"] = average_precision(held, scored)
        if measured["network"] > measured[kept] or untrained:
            network, vectors, kept = trained, rows, "network"
    if vectors is None:
        vectors = problem.fitted(problem.folds >= 0, coverage, _SPREADS[kept])
    return network, vectors, {"kept": kept, "coverage": coverage, "held_out_average_precision": measured}


def _verdicts(reader: DocumentReader, facts: pa.Table, rejected: pa.Table | None) -> Verdicts:
    rows = {each.id: row for row, each in enumerate(reader.relations) if not reader.catalogue.by_id(each.id)}
    verdicts: dict[tuple[str, str], dict[int, bool]] = defaultdict(dict)
    for table, holds in ((facts, True), (rejected, False)):
        columns = (table[name].to_pylist() for name in ("head", "relation", "tail")) if table else ((), (), ())
        for head, id, tail in zip(*columns, strict=True):
            if id in rows:
                verdicts[head, tail][rows[id]] = holds
                if (
                    mirror := id if reader.relations[rows[id]].symmetric else reader.relations[rows[id]].inverse
                ) in rows:
                    verdicts[tail, head][rows[mirror]] = holds
    return verdicts


def _well_attested(reader: DocumentReader, facts: pa.Table) -> list[int]:
    """New relations with many facts. Where the sample has none of those, that is a lesson too."""
    counts = {each["values"]: each["counts"] for each in facts["relation"].value_counts().to_pylist()}
    matches = zip(reader.relations, reader.recognise(reader.relations), strict=True)
    return [row for row, (each, match) in enumerate(matches) if not match and counts.get(each.id, 0) >= _MANY_FACTS]


@torch.no_grad()
def _start_from_known(reader: DocumentReader, table: PairTable, rows: Sequence[int], vectors: Tensor) -> dict[int, str]:
    """Give each relation the known vector, in either direction, that agrees best with its labels.

    Returns those that agree so well with a default relation that they are that relation.
    """
    known = reader.network.relations.known().cpu()
    candidates = torch.cat([known, inverted(known), vectors[rows]])
    said = relation_logits(table.features, candidates).sigmoid()
    facts, weights = (table.labels[:, rows] > 0) * table.weights[:, rows], table.weights[:, rows]
    right = facts.T @ said
    recall, precision = right / (facts.sum(0)[:, None] + 2), right / (weights.T @ said + 2)
    agreement = 2 * precision * recall / (precision + recall + 1e-9)
    same = {}
    for place, row in enumerate(rows):
        best = int(agreement[place, : 2 * len(known)].argmax())
        if agreement[place, best] < agreement[place, 2 * len(known) + place] - 1e-3 or recall[place, best] < 0.15:
            continue
        vectors[row] = candidates[best]
        if best % len(known) < len(default_relations()) and precision[place, best] >= _SAME:
            same[row] = "^" * (best >= len(known)) + reader.catalogue.relations[best % len(known)].id
    return same
