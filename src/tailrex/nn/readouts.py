"""The papers' readouts: an aggregator, side inputs and their fusion, under one softmax over the relations."""

import torch
from torch import Tensor, nn

from tailrex.nn.aggregators import Aggregator, level_mean
from tailrex.nn.attention import Attention
from tailrex.nn.batch import Batch, Scores
from tailrex.nn.linear import Linear
from tailrex.nn.on_host import operations_on
from tailrex.nn.sides import layers


class SoftmaxReadout(nn.Module):
    """The text alone."""

    def __init__(self, aggregator: Aggregator) -> None:
        super().__init__()
        self.aggregator = aggregator

    def logits(self, vectors: Tensor, batch: Batch, gold: Tensor) -> list[Tensor]:
        """Everything [B, R] that training fits to the label, the final logits first."""
        return [self.aggregator.bag_logits(vectors, batch, gold)]

    def forward(self, vectors: Tensor, batch: Batch, evidence: bool) -> Scores:
        text = self.aggregator.level_logits(vectors, batch)
        sentence = level_mean(text).softmax(1)[:, 1:] if evidence else None
        return Scores(self._probabilities(vectors, text, batch)[:, 1:], sentence)

    def _probabilities(self, vectors: Tensor, text: Tensor, batch: Batch) -> Tensor:
        return self.aggregator.probabilities(vectors, text, batch, lambda logits, _: logits)


class WeightedFusion(SoftmaxReadout):
    """PA-TRP's Eq. 15: a learned weight per branch, then one linear layer. It combines logits, not probabilities.

    The text branch is also fitted on its own, so that its probabilities (Eq. 18) can serve as evidence.
    """

    def __init__(self, aggregator: Aggregator, sides: dict[str, nn.Module], relations: int) -> None:
        super().__init__(aggregator)
        self.sides = nn.ModuleDict(sides)
        self.branch_weights = nn.Parameter(torch.ones(1 + len(sides)))
        self.mix = Linear(relations, relations)
        nn.init.zeros_(self.mix.weight)

    def logits(self, vectors: Tensor, batch: Batch, gold: Tensor) -> list[Tensor]:
        text = self.aggregator.bag_logits(vectors, batch, gold)
        return [self._fuse(text, self._side_logits(batch)), text]

    def _probabilities(self, vectors: Tensor, text: Tensor, batch: Batch) -> Tensor:
        sides = self._side_logits(batch)
        return self.aggregator.probabilities(
            vectors, text, batch, lambda logits, bag: self._fuse(logits, sides if bag is None else sides[bag])
        )

    def _side_logits(self, batch: Batch) -> Tensor:
        on = operations_on(batch)
        return on.tensors(on.weighted([side(on) for side in self.sides.values()], self.branch_weights[1:]))[0]

    def _fuse(self, text: Tensor, sides: Tensor) -> Tensor:
        total = self.branch_weights[0] * text + (sides if text.dim() == 2 else sides[:, None])
        # The layer is the identity plus a small learned part. At full size it unsettles the logits of rare relations.
        return total.add(self.mix(total), alpha=1 / total.shape[-1])


class NetworkFusion(SoftmaxReadout):
    """PA-TRP as released: the branches' logits side by side, through tanh layers.

    At test time the text branch is each relation's logit under its own query, which training never shows the layers.
    """

    aggregator: Attention

    def __init__(self, aggregator: Attention, sides: dict[str, nn.Module], relations: int) -> None:
        super().__init__(aggregator)
        self.sides = nn.ModuleDict(sides)
        self.network = layers([(1 + len(sides)) * relations, 120, 300, 120, relations], nn.Tanh)

    def logits(self, vectors: Tensor, batch: Batch, gold: Tensor) -> list[Tensor]:
        text = self.aggregator.bag_logits(vectors, batch, gold)
        return [self._fuse(text, batch), text]

    def _probabilities(self, vectors: Tensor, text: Tensor, batch: Batch) -> Tensor:
        return self._fuse(self.aggregator.own_logits(vectors, text, batch), batch).softmax(1)

    def _fuse(self, text: Tensor, batch: Batch) -> Tensor:
        on = operations_on(batch)
        return self.network(torch.cat([text, *on.tensors(*(side(on) for side in self.sides.values()))], dim=1))
