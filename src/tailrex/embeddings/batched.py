"""The updates of LINE and TransE a batch at a time in PyTorch, so that sampling and training stay on a GPU."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tailrex.data.ragged import Array
from tailrex.kernels.negative_sampling import NEGATIVES
from tailrex.progress import track

_BATCH = (256, 2**16)
_MOST_UPDATES = 256
"""A batch's updates of a row all start from the same values. More than this would overshoot, and are scaled down."""
_MOST_TRANSLATIONS = 16
"""The same for TransE, whose updates do not shrink near the goal."""


def suits(rows: int, device: str) -> bool:
    """A batch has at most as many samples as the table has rows, and small batches leave a GPU slower than a CPU."""
    return device != "cpu" and rows >= _BATCH[1]


def embed_edges(
    edges: Array, weights: Array, samples: int, size: int, rate: float, shared: bool, seed: int, device: str
) -> Array:
    """As `edges.embed_edges`, from `samples` of the directed `edges` [E, 2], which are drawn by their weights."""
    random, degree = torch.Generator(device).manual_seed(seed), np.bincount(edges[:, 0], weights)
    ends = torch.from_numpy(edges).to(device, torch.long)
    by_weight, by_degree = (torch.from_numpy(np.cumsum(x) / x.sum()).to(device)[:-1] for x in (weights, degree**0.75))

    def draw(cumulative: Tensor, *shape: int) -> Tensor:
        return torch.searchsorted(cumulative, torch.rand(shape, generator=random, device=device, dtype=torch.float64))

    vectors = (torch.rand(len(degree), size, generator=random, device=device) - 0.5) / size
    contexts = vectors if shared else torch.zeros_like(vectors)
    batch, labels = int(np.clip(len(degree), *_BATCH)), (torch.arange(1 + NEGATIVES, device=device) == 0).float()
    for done in track(range(0, samples, batch), "entity vectors"):
        sources, targets = ends[draw(by_weight, batch)].unbind(1)
        others = torch.cat([targets[:, None], draw(by_degree, batch, NEGATIVES)], dim=1)
        own, around = vectors[sources][:, None], contexts[others]
        steps = (labels - (own * around).sum(2).sigmoid())[:, :, None] * (rate * (1 - done / samples))
        _add(vectors, sources, (steps * around).sum(1), _MOST_UPDATES)
        _add(contexts, others.flatten(), (steps * own).flatten(0, 1), _MOST_UPDATES)
    return vectors.cpu().numpy()


def translate(
    tables: list[Array], triples: Array, epochs: int, margin: float, rate: float, seed: int, device: str
) -> list[Array]:
    """The vectors of the entities and of the relations after `epochs` passes of `kernels.transe.train_triples`."""
    random, batch = torch.Generator(device).manual_seed(seed), int(np.clip(len(tables[0]), *_BATCH))
    entities, relations, facts = (torch.from_numpy(array).to(device) for array in (*tables, triples.astype(np.int64)))
    for epoch in track(range(epochs), "TransE"):
        true = facts[torch.randperm(len(facts), generator=random, device=device)]
        side, other = (torch.randint(n, (len(true), 1), generator=random, device=device) for n in (2, len(entities)))
        for both in torch.stack([true, true.scatter(1, 2 * side, other)]).split(batch, dim=1):
            heads, kinds, tails = both.unbind(2)
            gaps = entities[heads] + relations[kinds] - entities[tails]
            near, far = gaps.abs().sum(2, keepdim=True)
            step = (near + margin > far) * (rate * (1 - epoch / epochs))
            changes = gaps.sign() * torch.stack([-step, step])
            ends = torch.cat([heads, tails]).flatten()
            _add(relations, kinds[0], changes.sum(0), _MOST_TRANSLATIONS)
            _add(entities, ends, torch.cat([changes, -changes]).flatten(0, 1), _MOST_TRANSLATIONS)
            entities[ends] = functional.normalize(entities[ends], dim=1)
    return [entities.cpu().numpy(), relations.cpu().numpy()]


def _add(table: Tensor, rows: Tensor, changes: Tensor, most: int) -> None:
    counts = table.new_zeros(len(table)).index_add_(0, rows, table.new_ones(len(rows)))  # `bincount` makes a GPU wait
    table.index_add_(0, rows, changes * (most / counts[rows, None]).clamp_(max=1))
