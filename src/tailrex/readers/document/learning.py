"""The loss and the loop that pretraining and adaptation share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tailrex.data.documents import Document
from tailrex.data.ragged import Array
from tailrex.readers.document.batch import Batch, collate
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import Passage
from tailrex.readers.document.precision import reduced_precision


class Example(NamedTuple):
    document: Document
    labels: Array
    """[K, 5]: head, tail, relation, how surely the fact is stated, and the coverage of that one cell."""
    coverage: Array
    """[R]: the share of each relation's true facts that `labels` is thought to hold."""
    evidence: Sequence[tuple[int, int, int]] = ()
    """A head, a tail and a sentence that their facts rest on."""
    origins: Sequence[int] = ()
    """Where unrelated texts were joined, the text of each entity. No fact joins two of them."""


class Labels(NamedTuple):
    cells: Tensor
    """[4, K]: passage, head, tail and relation."""
    values: Tensor
    """[2, K]: as the last two columns of `Example.labels`."""
    coverage: Tensor
    """[B, R]."""
    evidence: Tensor
    """[4, N]: passage, head, tail and sentence."""
    origins: Tensor
    """[B, E]."""

    def to(self, device: torch.device) -> "Labels":
        return Labels._make(tensor.to(device, non_blocking=True) for tensor in self)

    def dense(self) -> tuple[Tensor, Tensor]:
        """Truth and coverage, each [B, E, E, R]."""
        strangers = self.origins[:, :, None] != self.origins[:, None]
        coverage = torch.where(
            strangers[..., None], (self.coverage > 0).float()[:, None, None], self.coverage[:, None, None]
        )
        truth = torch.zeros_like(coverage)
        truth[tuple(self.cells)], coverage[tuple(self.cells)] = self.values
        return truth, coverage


def labelled_batch(
    examples: Sequence[tuple[Passage, Example]], ends: Sequence[int], rng: np.random.Generator | None = None
) -> tuple[Batch, Labels]:
    cells, evidence = [], []
    origins = torch.zeros(len(examples), max(len(passage.entities) for passage, _ in examples), dtype=torch.int64)
    for row, (passage, example) in enumerate(examples):
        local = np.full(len(example.document.entities), -1)
        local[passage.entities] = np.arange(len(passage.entities))
        if example.origins:
            origins[row, : len(passage.entities)] = torch.tensor(example.origins)[passage.entities]
        cells.append(_within(example.labels, local, row))
        sentences = _within(np.array(example.evidence, np.int64).reshape(-1, 3), local, row)
        sentences = sentences[np.isin(sentences[:, 3], passage.sentences)]
        sentences[:, 3] = np.searchsorted(np.unique(passage.sentences), sentences[:, 3])
        evidence.append(sentences)
    joined = torch.from_numpy(np.concatenate(cells).T)
    coverage = torch.from_numpy(np.stack([example.coverage for _, example in examples])).float()
    labels = Labels(
        joined[:4].long(), joined[4:].float(), coverage, torch.from_numpy(np.concatenate(evidence).T), origins
    )
    return collate([passage for passage, _ in examples], ends, rng), labels


def _within(rows: Array, local: Array, passage: int) -> Array:
    """The rows whose two entities the passage has, renumbered, and after a column for the passage."""
    ends = local[rows[:, :2].astype(np.int64)]
    return np.column_stack([np.full(len(rows), passage), ends, rows[:, 2:]])[(ends >= 0).all(1)]


def incomplete_loss(logits: Tensor, truth: Tensor, coverage: Tensor) -> Tensor:
    """Cross-entropy for labels that miss true facts: a fact without a label is false, or true and not covered.

    With a coverage of 1 this is the usual loss. With less, it stops pushing down a fact that the reader is sure of.
    """
    log_true = functional.logsigmoid(logits)
    log_unlabelled = torch.logaddexp(log_true - logits, log_true + (1 - coverage).clamp(min=1e-12).log())
    return -truth * log_true - (1 - truth) * log_unlabelled


def optimise(
    network: Network,
    losses: Iterable[Callable[[], Tensor]],
    progress: Callable[[int], float],
    encoder_rate: float,
    head_rate: float,
    extra: Sequence[Tensor] = (),
) -> None:
    """Take a step on each loss until `progress`, given the steps taken, reaches 1. `extra` are further parameters."""
    named = [(name, each) for name, each in network.named_parameters() if each.requires_grad]
    encoder = [each for name, each in named if name.startswith("encoder.")]
    heads = [*(each for name, each in named if not name.startswith("encoder.")), *extra]
    groups: list[dict[str, Any]] = [{"params": encoder}, {"params": heads}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)
    network.train()
    for step, loss_of_step in enumerate(losses):
        if (done := progress(step)) >= 1:
            break
        for group, rate in zip(optimiser.param_groups, (encoder_rate, head_rate), strict=True):
            group["lr"] = rate * min(done / 0.06, (1 - done) / 0.94, (step + 1) / 20)
        with reduced_precision(heads[0].device):
            loss = loss_of_step()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_([*encoder, *heads], 1.0)
        optimiser.step()
    optimiser.zero_grad()
    network.eval()
