"""Fit relations' vectors to distant labels, over the pair vectors of a network that stays as it is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tailrex.readers.document.batch import Batch
from tailrex.readers.document.excerpts import Excerpt
from tailrex.readers.document.inference import map_passages
from tailrex.readers.document.learning import incomplete_loss
from tailrex.readers.document.passages import Passage, split_passages
from tailrex.readers.document.precision import for_reading
from tailrex.readers.document.reader import DocumentReader, fits
from tailrex.readers.document.relations import relation_logits

_UNLABELLED = 48
"""Of a passage's pairs without a label, so many stand for all."""
_EXCERPTS_AT_ONCE = 256
_ITERATIONS = 40
_FEW_LABELS = 30


class PairTable(NamedTuple):
    """N pairs of entities, each in one passage."""

    features: Tensor
    labels: Tensor
    """[N, R]: 1 for a fact, -1 for a rejected one, and 0 for no label."""
    weights: Tensor
    """[N, R]: how many pairs this one stands for, or 0 where its types do not fit the relation."""
    places: Tensor
    """[N, 4]: the excerpt, the passage, and the head and the tail among its entities."""

    def take(self, rows: Tensor) -> "PairTable":
        return PairTable._make(each[rows] for each in self)

    def columns(self, relations: Sequence[int]) -> "PairTable":
        return self._replace(labels=self.labels[:, relations], weights=self.weights[:, relations])


def pair_table(reader: DocumentReader, excerpts: Sequence[Excerpt], marked: bool) -> tuple[PairTable, list[Passage]]:
    def work(batch: Batch) -> list[Tensor]:
        return list(for_reading(reader.network)(batch)[1].vectors.float().cpu())

    rng, count = np.random.default_rng(0), len(reader.relations)
    empty = torch.zeros(0, count)
    parts = [(reader.vectors.cpu()[:0, :-1], empty.to(torch.int8), empty, torch.zeros(0, 4, dtype=torch.int64))]
    read: list[Passage] = []
    allowed: dict[tuple, Tensor] = {}
    for first in range(0, len(excerpts), _EXCERPTS_AT_ONCE):
        some = excerpts[first : first + _EXCERPTS_AT_ONCE]
        split = split_passages(reader.encoder, [each.document for each in some])
        passages = [(row, passage) for row, own in enumerate(split) for passage in own]
        results = map_passages(work, [passage for _, passage in passages], reader.encoder.ends, reader.device)
        for (row, passage), vectors in zip(passages, results, strict=True):
            local = {entity: place for place, entity in enumerate(passage.entities.tolist())}
            labels = np.zeros((len(local), len(local), count), np.int8)
            for head, tail, relation, holds in some[row].labels:
                if head in local and tail in local:
                    labels[local[head], local[tail], relation] = 1 if holds else -1
            if marked:
                pairs = np.array([(local[0], local[1])] if {0, 1} <= local.keys() else [], np.int64).reshape(-1, 2)
                stands_for = np.ones(len(pairs))
            else:
                labelled = np.count_nonzero(labels, axis=-1) > 0
                others = rng.permutation(np.argwhere(~labelled & ~np.eye(len(local), dtype=bool)))
                pairs = np.concatenate([np.argwhere(labelled), others[:_UNLABELLED]])
                stands_for = np.where(labelled[tuple(pairs.T)], 1, max(len(others) / _UNLABELLED, 1))
            entities = [some[row].document.entities[entity] for entity in local]
            weights = torch.zeros(len(pairs), count)
            for place, (head, tail) in enumerate((entities[one], entities[two]) for one, two in pairs.tolist()):
                if (key := (head.types, tail.types)) not in allowed:
                    allowed[key] = torch.tensor([fits(each, head, tail) for each in reader.relations])
                weights[place] = allowed[key] * stands_for[place]
            heads, tails = torch.from_numpy(pairs.T)
            features = torch.cat([vectors[heads, tails], vectors[tails, heads]], dim=1)
            places = torch.from_numpy(np.column_stack([np.tile([first + row, len(read)], (len(pairs), 1)), pairs]))
            parts.append((features, torch.from_numpy(labels)[heads, tails], weights, places))
            read.append(passage)
    return PairTable._make(map(torch.cat, zip(*parts, strict=True))), read


def losses(table: PairTable, logits: Tensor, coverage: float) -> Tensor:
    """[R]."""
    covered = torch.where(table.labels < 0, 1.0, coverage)
    return (incomplete_loss(logits, (table.labels > 0).float(), covered) * table.weights).sum(0)


def fit(table: PairTable, start: Tensor, offsets: Tensor, coverage: float, spread: float) -> Tensor:
    """The likeliest vectors, where each weight lies about `spread` from its `start`. Scale and bias move more freely.

    `offsets` [R] are added to the logits while fitting, for relations that the sample has too many of.
    """
    start = _lowered(table, start, offsets, coverage)
    centre = table.features.mean(0)
    features, base = table.features - centre, relation_logits(table.features, start)
    middle = (base * (table.labels > 0)).sum(0) / (table.labels > 0).sum(0).clamp(min=1)
    # Whitening makes the problem round, so that few steps solve it.
    variances, axes = torch.linalg.eigh(features.T @ features / len(features))
    stretch = (1 / spread**2 + variances.clamp(min=0)[None] * (table.labels > 0).sum(0)[:, None] * 0.3) ** -0.5
    gain = ((table.labels > 0).sum(0) * 0.3 + 1) ** -0.5
    moves = torch.zeros(len(start), start.shape[1] + 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([moves], max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe")

    def parts() -> tuple[Tensor, Tensor, Tensor]:
        return (moves[:, 2:] * stretch) @ axes.T, moves[:, 0] * gain / 2, moves[:, 1] * gain

    def objective() -> Tensor:
        optimiser.zero_grad()
        change, scale, bias = parts()
        logits = base + scale * (base - middle) + bias + offsets + features @ change.T
        prior = change.square().sum() / spread**2 + (scale / 0.3).square().sum() + (bias / 3).square().sum()
        (loss := losses(table, logits, coverage).sum() + prior / 2).backward()
        return loss.detach()

    optimiser.step(objective)
    change, scale, bias = (each.detach() for each in parts())
    added = torch.cat([change, (bias - scale * middle - change @ centre)[:, None]], dim=1)
    return start * (1 + scale[:, None]) + added


def _lowered(table: PairTable, start: Tensor, offsets: Tensor, coverage: float) -> Tensor:
    """A relation with few labels begins by listing no more than they allow. The loss would excuse its sure mistakes."""
    facts = (table.labels > 0).sum(0)
    logits, lowered = relation_logits(table.features, start) + offsets, start.clone()
    for _ in range(8):
        expected = coverage * ((logits + (lowered - start)[:, -1]).sigmoid() * table.weights).sum(0)
        lowered[:, -1] -= (expected / (facts + 1)).clamp(min=1).log() * (facts < _FEW_LABELS)
    return lowered


def average_precision(table: PairTable, logits: Tensor) -> float:
    """Of all relations' scores in one ranking."""
    right, listed = _ranking(table, logits)
    return float((right * right.cumsum(0) / listed).sum() / right.sum().clamp(min=1))


def top_precision(table: PairTable, logits: Tensor) -> float:
    """The share of the surest statements that have a label. They are nearly all true, so this is the coverage."""
    right, listed = _ranking(table, logits)
    if not len(right):
        return 0.0
    top = int(torch.searchsorted(listed, max(float(right.sum()) / 4, 15.0)).clamp(max=len(listed) - 1))
    return float((right[: top + 1].sum() + 2) / (listed[top] + 3))


def _ranking(table: PairTable, logits: Tensor) -> tuple[Tensor, Tensor]:
    scores = logits.masked_fill(table.weights == 0, -torch.inf).flatten()
    order = scores.topk(min(int((table.weights > 0).sum()), 1 << 20)).indices
    return (table.labels.flatten()[order] > 0).float(), table.weights.flatten()[order].cumsum(0)
