"""Adapt a reader to a user's facts and text, within a budget, and keep only what held-out labels show to help."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor

from tailrex.data.documents import Document
from tailrex.errors import InputError
from tailrex.progress import log
from tailrex.readers.document.catalogue import default_relations
from tailrex.readers.document.excerpts import Verdicts, sample_excerpts
from tailrex.readers.document.finetuning import features_of, finetune
from tailrex.readers.document.probe import PairTable, average_precision, fit, pair_table, top_precision
from tailrex.readers.document.reader import DocumentReader, constrained
from tailrex.readers.document.relations import inverted, relation_logits

SAMPLE_CHARACTERS = 1_500_000
TRAINING_TOKENS = 400_000
_EPOCHS = 4
_FOLDS = 5
_SPREAD = 0.05
_USUAL_COVERAGE, _LEAST_COVERAGE = 0.7, 0.35
_PLENTY = 150
"""So many labels of a relation are enough to train the network on, and to judge it by a fifth of them."""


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
    verdicts = _verdicts(reader, facts, rejected)
    sample = sample_excerpts(
        documents if verdicts else (), verdicts, len(reader.relations), SAMPLE_CHARACTERS, marked, seed
    )
    table, passages = pair_table(reader, sample.excerpts, marked)
    learned = ((table.labels > 0) & (table.weights > 0)).any(0).nonzero()[:, 0].tolist()
    pretrained = bool(reader.catalogue.relations)
    if not learned:
        if not pretrained:
            cause = "this encoder has not been pretrained to read, and the text holds none of your facts"
            raise InputError(cause, "Give facts that the text states, or leave --encoder out.")
        return reader, {"kept": "nothing to learn"}

    vectors = reader.vectors.cpu().clone()
    same = _start_from_known(reader, table, learned, vectors) if pretrained else {}
    record: dict[str, Any] = {"excerpts": len(sample.excerpts), "labels": int((table.labels > 0).sum())}
    record |= {"same_as": {reader.relations[row].id: name for row, name in same.items()}, "kept": "start"}
    network, learned = reader.network, [row for row in learned if row not in same]
    if learned:
        table, offsets = table.columns(learned), torch.from_numpy(sample.boost[learned]).float().log()
        names = torch.tensor(
            [zlib.crc32(f"{seed}{each.document.id}{each.document.text}".encode()) for each in sample.excerpts]
        )
        fold, start = names[table.places[:, 0]] % _FOLDS, vectors[learned]
        plenty = int((table.labels > 0).sum(0).max()) >= _PLENTY
        held, logits = _cross_validated(table, fold, 1 if plenty else _FOLDS, start, offsets)
        measured = {"start": average_precision(held, relation_logits(held.features, start) + offsets)}
        measured["vectors"], coverage = (
            average_precision(held, logits),
            max(top_precision(held, logits), _LEAST_COVERAGE),
        )
        if measured["vectors"] >= measured["start"] or not pretrained:
            vectors[learned], record["kept"] = fit(table, start, offsets, coverage, _SPREAD), "vectors"
        if plenty or epochs or not pretrained:
            held, rest = table.take(fold == 0), table.take(fold != 0) if (fold != 0).any() else table
            size = sum(len(passages[each].ids) for each in rest.places[:, 1].unique().tolist())
            tokens = epochs * size if epochs else min(_EPOCHS * size, TRAINING_TOKENS)
            warm = fit(rest, start, offsets, coverage, _SPREAD)
            tuned, rows = finetune(reader, passages, rest, warm, offsets, coverage, tokens, seed)
            logits = relation_logits(features_of(tuned, reader, passages, held), rows) + offsets
            measured["network"] = average_precision(held, logits)
            before = (average_precision(held, relation_logits(held.features, each) + offsets) for each in (start, warm))
            if measured["network"] > max(before) or not pretrained:
                network, vectors[learned], record["kept"] = tuned, rows, "network"
        record |= {"coverage": round(coverage, 3), "held_out_average_precision": measured}
    log.info("adapted on %(labels)d labels in %(excerpts)d excerpts", record)
    return replace(reader, network=network, vectors=constrained(vectors, reader.relations).to(reader.device)), record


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
        if best % len(known) < len(default_relations()) and precision[place, best] >= 0.3:
            same[row] = "^" * (best >= len(known)) + reader.catalogue.relations[best % len(known)].id
    return same


def _cross_validated(
    table: PairTable, fold: Tensor, folds: int, start: Tensor, offsets: Tensor
) -> tuple[PairTable, Tensor]:
    """The pairs of the first `folds`, and their logits by vectors that were fitted to the other pairs."""
    logits = relation_logits(table.features, start)
    for each in range(folds):
        if (fold == each).any() and (fold != each).any():
            fitted = fit(table.take(fold != each), start, offsets, _USUAL_COVERAGE, _SPREAD)
            logits[fold == each] = relation_logits(table.features[fold == each], fitted)
    return table.take(fold < folds), logits[fold < folds] + offsets
