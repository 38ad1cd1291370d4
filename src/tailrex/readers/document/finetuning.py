"""Train the whole network on a user's distant labels, without forgetting the relations that it knows."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.nn.dropout import Dropout
from tailrex.progress import track
from tailrex.readers.document.batch import Batch, collate, padded_length
from tailrex.readers.document.inference import map_passages
from tailrex.readers.document.learning import optimise
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import Passage
from tailrex.readers.document.precision import for_reading
from tailrex.readers.document.probe import PairTable, losses
from tailrex.readers.document.reader import DocumentReader
from tailrex.readers.document.relations import relation_logits

_STEP_TOKENS = 1000
_ENCODER_RATE, _HEAD_RATE = 1e-4, 3e-4
_HIDDEN_NAMES = 0.15
"""The share of entities whose names are garbled, so that the network reads the text around them."""
_MEMORY = 0.3


def finetune(
    reader: DocumentReader,
    passages: Sequence[Passage],
    table: PairTable,
    vectors: Tensor,
    offsets: Tensor,
    coverage: float,
    tokens: int,
    seed: int,
) -> tuple[Network, Tensor]:
    """A trained copy of the network and of `vectors`, which are the columns of `table`, after reading `tokens`."""
    network, rng, device = copy.deepcopy(reader.network), np.random.default_rng(seed), reader.device
    network.relations.requires_grad_(False)
    _cheapen_dropout(network)
    trained, known = nn.Parameter(vectors.to(device).clone()), network.relations.known()
    rows_of = _rows_by_passage(table)
    steps = _steps(list(rows_of), passages, tokens, rng)

    def loss(chosen: list[int]) -> Tensor:
        batch = _garbled(collate([passages[each] for each in chosen], reader.encoder.ends, rng), rng).to(device)
        part = PairTable._make(each.to(device) for each in table.take(torch.cat([rows_of[each] for each in chosen])))
        row = torch.arange(len(chosen)).repeat_interleave(torch.tensor([len(rows_of[each]) for each in chosen]))
        features = network(batch)[1].both_ways[row, part.places[:, 2], part.places[:, 3]]
        new = losses(part, relation_logits(features, trained) + offsets.to(device), coverage).sum()
        before = relation_logits(part.features, known).sigmoid()
        old = functional.binary_cross_entropy_with_logits(relation_logits(features, known), before, reduction="sum")
        return (new + _MEMORY * old) / 10

    each: Iterator[Callable[[], Tensor]] = (partial(loss, chosen) for chosen in track(steps, "adapting"))
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        optimise(network, each, lambda step: (step + 0.5) / len(steps), _ENCODER_RATE, _HEAD_RATE, [trained])
    return network.half().float(), trained.detach().cpu()  # rounded as a model folder stores it


def features_of(network: Network, reader: DocumentReader, passages: Sequence[Passage], table: PairTable) -> Tensor:
    """The pairs of `table`, as another network sees them."""

    def work(batch: Batch) -> list[Tensor]:
        return list(for_reading(network)(batch)[1].both_ways.float().cpu())

    rows_of, features = _rows_by_passage(table), torch.empty_like(table.features)
    results = map_passages(work, [passages[each] for each in rows_of], reader.encoder.ends, reader.device)
    for rows, vectors in zip(rows_of.values(), results, strict=True):
        features[rows] = vectors[table.places[rows, 2], table.places[rows, 3]]
    return features


def _rows_by_passage(table: PairTable) -> dict[int, Tensor]:
    passages, sizes = table.places[:, 1].unique_consecutive(return_counts=True)
    return dict(zip(passages.tolist(), torch.arange(len(table.places)).split(sizes.tolist()), strict=True))


def _steps(usable: list[int], passages: Sequence[Passage], tokens: int, rng: np.random.Generator) -> list[list[int]]:
    """Passages of like length, so that little is padding."""
    lengths = {each: padded_length(passages[each]) for each in usable}
    steps: list[list[int]] = []
    while tokens > 0:
        epoch: list[list[int]] = [[]]
        for each in sorted(rng.permutation(usable).tolist(), key=lengths.__getitem__):
            if len(epoch[-1]) * lengths[each] >= _STEP_TOKENS - lengths[each] / 2:
                epoch.append([])
            epoch[-1].append(each)
        for row in rng.permutation(len(epoch)):
            if tokens > 0:
                steps.append(epoch[row])
                tokens -= sum(map(lengths.__getitem__, epoch[row]))
    return steps


def _garbled(batch: Batch, rng: np.random.Generator) -> Batch:
    chosen = torch.from_numpy(rng.random(batch.covered.shape[:2]) < _HIDDEN_NAMES)
    hidden, names = (batch.covered & chosen[..., None]).any(1), batch.ids[batch.covered.any(1)]
    return batch._replace(ids=batch.ids.masked_scatter(hidden, names[rng.integers(len(names), size=int(hidden.sum()))]))


def _cheapen_dropout(network: Network) -> None:
    """Dropout within attention rules out the fused kernel."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(0.0 if hasattr(module, "query") else child.p))
