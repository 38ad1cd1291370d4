"""Attention over the sentences of a bag, with a query per relation and level."""

from abc import abstractmethod
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data import ragged
from tailrex.kernels.mixing import own_probabilities
from tailrex.kernels.threads import share_threads
from tailrex.nn.aggregators import Aggregator, Fuse, level_mean
from tailrex.nn.batch import Batch
from tailrex.nn.dropout import Dropout
from tailrex.nn.linear import Linear, linear
from tailrex.nn.pooling import dots, weighted_sums

_MIXED_ON_CPU, _MIXED_ELSEWHERE = 2**20, 2**26


class Attention(Aggregator):
    """Pools the bag once per level, joins the levels, and classifies them linearly.

    Training pools with the gold relation's queries. A test pools with each relation's own in turn, takes the softmax
    and keeps that relation's entry. As the classifier is linear, that only mixes each sentence's logits.
    """

    even_levels = True
    """Whether each level has the same total weight, so that a bag of one sentence needs no attention."""

    def __init__(self, size: int, relations: int, levels: int, dropout: float) -> None:
        super().__init__()
        self.levels = levels
        self.dropout = Dropout(dropout)
        self.classifier = Linear(levels * size, relations)

    @abstractmethod
    def weights(self, vectors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        """[S, K, R], or [S, K, 1] for the relation `gold` [B]. A bag's weights sum to 1 over sentences and levels."""

    def classify(self, pooled: Tensor, batch: Batch) -> Tensor:
        """[B, K, H] to [B, R]."""
        return self.classifier(pooled.flatten(1))

    def bag_logits(self, vectors: Tensor, batch: Batch, gold: Tensor) -> Tensor:
        vectors = self.dropout(vectors)  # here and on the bag, as in the code of OpenNRE and PA-TRP
        weights = self.levels * self.weights(vectors, batch, gold).flatten(1)
        return self.classify(self.dropout(weighted_sums(weights, vectors, batch)), batch)

    def probabilities(self, vectors: Tensor, text: Tensor, batch: Batch, fuse: Fuse) -> Tensor:
        logits = fuse(text, batch.bag)
        if self.even_levels and len(vectors) == len(batch):
            return level_mean(logits).softmax(1)
        weights = self.weights(vectors, batch, None)
        if logits.device.type != "cpu" or logits.requires_grad:
            return plain_probabilities(weights, logits, batch)
        share_threads()
        shares, rows = (tensor.flatten(0, 1).contiguous().numpy() for tensor in (weights, logits))
        return torch.from_numpy(own_probabilities(shares, rows, batch.offsets * self.levels))

    def own_logits(self, vectors: Tensor, text: Tensor, batch: Batch) -> Tensor:
        """[B, R]: each relation's logit from the bag as pooled with its own queries."""
        return batch.sum((self.weights(vectors, batch, None) * text).sum(1))

    def level_logits(self, vectors: Tensor, batch: Batch) -> Tensor:
        classifier, levels = self.classifier, self.levels
        if levels == 1:
            logits = linear(vectors, classifier.weight, classifier.bias).unsqueeze(1)
        else:
            by_level = classifier.weight.view(-1, levels, vectors.shape[1]).transpose(0, 1).flatten(0, 1)
            logits = linear(vectors, by_level).view(len(vectors), levels, -1) * levels + classifier.bias
        return logits


def plain_probabilities(weights: Tensor, logits: Tensor, batch: Batch) -> Tensor:
    """`own_probabilities` of [S, K, R] in PyTorch: the path of gradients, and of every device but the CPU."""
    relations, sizes = logits.shape[2], batch.sizes
    # Bags are padded to a power of two, so that few products serve them all. A row of no weight fills the gaps.
    order = np.argsort(sizes, kind="stable")
    widths = 2 ** np.ceil(np.log2(sizes[order])).astype(np.int64)
    rows, bounds = ragged.ranges(batch.offsets[order], widths)
    rows[rows >= batch.offsets[order + 1].repeat(widths)] = len(logits)
    index = batch.tensor(np.concatenate([np.argsort(order), rows]))
    weights, logits = (functional.pad(each, (0, 0, 0, 0, 0, 1)) for each in (weights, logits))
    step, parts = max((_MIXED_ON_CPU if logits.is_cpu else _MIXED_ELSEWHERE) // relations**2, 1), []
    for first, end in pairwise(
        np.union1d(np.flatnonzero(np.diff(widths)) + 1, [*range(0, len(order), step), len(order)])
    ):
        own = index[len(order) + bounds[first] : len(order) + bounds[end]]
        shares, values = (each.index_select(0, own).view(end - first, -1, relations) for each in (weights, logits))
        parts.append((shares.transpose(1, 2) @ values).softmax(2).diagonal(dim1=1, dim2=2).clone())
    return torch.cat(parts).index_select(0, index[: len(order)])


class SelectiveAttention(Attention):
    """ATT (Lin et al. 2016; PA-TRP's Eq. 11 to 13). A relation's query is its row of the classifier, as in the code."""

    def __init__(self, size: int, relations: int, dropout: float) -> None:
        super().__init__(size, relations, 1, dropout)
        self.diagonal = nn.Parameter(torch.ones(size))

    def weights(self, vectors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        if gold is None:
            queries = self.classifier.weight
            if len(vectors) < len(queries):  # the diagonal goes with whichever has fewer rows
                return batch.softmax(linear(vectors * self.diagonal, queries))[:, None]
            return batch.softmax(linear(vectors, queries * self.diagonal))[:, None]
        own = self.classifier.weight.index_select(0, gold) * self.diagonal
        return batch.softmax(dots(own[:, None], vectors, batch))[:, None]


class SharedAttention(Attention):
    """One query for every relation, as in the soft-label model (Liu et al. 2017), where the label is not fixed."""

    def __init__(self, size: int, relations: int, dropout: float) -> None:
        super().__init__(size, relations, 1, dropout)
        self.query = nn.Linear(size, 1, bias=False)

    def weights(self, vectors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        weights = batch.softmax(self.query(vectors))[:, None]
        return weights.expand(-1, 1, self.classifier.out_features) if gold is None else weights


class TypedAttention(Attention):
    """DPEN (Gou et al. 2020), approximated from its description.

    Each relation attends over the head's and the tail's types. A network that all relations share turns the result
    into a change to the relation's vector, which is both its query and its row of the classifier.
    """

    def __init__(self, size: int, relations: int, dropout: float, types: int, type_size: int) -> None:
        super().__init__(size, relations, 1, dropout)
        self.types = nn.Parameter(torch.randn(types, type_size) * 0.3)
        self.type_queries = nn.Parameter(torch.randn(2, relations, type_size) * 0.3)
        self.generator = nn.Linear(2 * type_size, type_size)
        self.relation_codes = nn.Parameter(torch.randn(relations, type_size) * 0.3)
        self.basis = nn.Linear(size, type_size)

    def weights(self, vectors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        scores = self.level_logits(vectors, batch)
        return batch.softmax(scores if gold is None else scores.gather(2, batch.spread(gold).view(-1, 1, 1)))

    def classify(self, pooled: Tensor, batch: Batch) -> Tensor:
        # The change is `basis` times a short code, so it is applied to the sentence instead of being built.
        return super().classify(pooled, batch) + (self._codes(batch) * self.basis(pooled)).sum(2)

    def level_logits(self, vectors: Tensor, batch: Batch) -> Tensor:
        return super().level_logits(vectors, batch) + dots(self._codes(batch), self.basis(vectors), batch)[:, None]

    def _codes(self, batch: Batch) -> Tensor:
        """[B, R, type size]."""
        used, ids = np.unique(batch.types.ids, return_inverse=True)
        types = self.types.index_select(0, batch.tensor(used))
        present = np.zeros((2 * len(batch), len(used)), np.float32)
        present[np.repeat(np.arange(len(present)), np.diff(batch.types.offsets)), ids] = 1
        codes = self.relation_codes + self.generator.bias
        # The generator is linear, so it meets the few types before they are mixed.
        for side, (queries, part) in enumerate(zip(self.type_queries, self.generator.weight.chunk(2, 1), strict=True)):
            weight, has = (types @ queries.T).clamp(-30, 30).exp(), batch.tensor(present)[side::2]
            total = has @ (weight[:, :, None] * (types @ part.T)[:, None]).flatten(1)
            codes = codes.addcmul(total.view(len(batch), len(queries), -1), (has @ weight).reciprocal()[:, :, None])
        return codes.tanh_()
