"""From a bag's sentence vectors to one prediction: the interface, and the aggregators that use no attention."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn

from tailrex.nn.batch import Batch

Fuse = Callable[[Tensor, Tensor | None], Tensor]
"""Adds side inputs to text logits [N, ..., R], given each row's bag (None when the rows are the bags)."""


def level_mean(logits: Tensor) -> Tensor:
    """[N, K, R] to [N, R]."""
    return logits.squeeze(1) if logits.shape[1] == 1 else logits.mean(1)


class Aggregator(nn.Module, ABC):
    def sentence_logits(self, vectors: Tensor, batch: Batch) -> Tensor:
        """[S, R]: each sentence as a bag of its own."""
        return level_mean(self.level_logits(vectors, batch))

    @abstractmethod
    def level_logits(self, vectors: Tensor, batch: Batch) -> Tensor:
        """[S, K, R], whose mean over levels is each sentence's own logits."""

    @abstractmethod
    def bag_logits(self, vectors: Tensor, batch: Batch, gold: Tensor) -> Tensor:
        """[B, R], for training, where the label `gold` [B] may guide the choice of sentences."""

    @abstractmethod
    def probabilities(self, vectors: Tensor, text: Tensor, batch: Batch, fuse: Fuse) -> Tensor:
        """[B, R], without a label. `text` is the result of `level_logits`."""


class AtLeastOne(Aggregator):
    """ONE (Zeng et al. 2015): train on the sentence most sure of the label, and test on each relation's best."""

    def __init__(self, classifier: nn.Module) -> None:
        super().__init__()
        self.classifier = classifier

    def level_logits(self, vectors: Tensor, batch: Batch) -> Tensor:
        return self.classifier(vectors)[:, None]

    def bag_logits(self, vectors: Tensor, batch: Batch, gold: Tensor) -> Tensor:
        mode = self.classifier.training
        with torch.no_grad():
            sureness = self._sureness(self.classifier.eval()(vectors).log_softmax(1), batch.spread(gold))
        return self.classifier.train(mode)(vectors.index_select(0, batch.argmax(sureness)))

    def probabilities(self, vectors: Tensor, text: Tensor, batch: Batch, fuse: Fuse) -> Tensor:
        return self._combine(fuse(text[:, 0], batch.bag).softmax(1), batch)

    def _sureness(self, log_probabilities: Tensor, gold: Tensor) -> Tensor:
        return log_probabilities.gather(1, gold[:, None]).squeeze(1)

    def _combine(self, probabilities: Tensor, batch: Batch) -> Tensor:
        return batch.max(probabilities)


class MostConfident(AtLeastOne):
    """BGWA trains on the sentence most sure of any class. It is chosen at each step, not once an epoch."""

    def _sureness(self, log_probabilities: Tensor, gold: Tensor) -> Tensor:
        return log_probabilities.amax(1)


class NoisyOr(AtLeastOne):
    """MIML-RE ranks a fact by the chance that some sentence states it."""

    def _combine(self, probabilities: Tensor, batch: Batch) -> Tensor:
        return -batch.sum((-probabilities).log1p()).expm1()


class Pooled(AtLeastOne):
    """Mintz: one example per pair, from the features of all its sentences.

    Their sum is divided by the square root of their number, or a large bag would be sure of anything.
    """

    def bag_logits(self, vectors: Tensor, batch: Batch, gold: Tensor | None) -> Tensor:
        return self.classifier(batch.sum(vectors) * batch.sum(vectors.new_ones(len(vectors), 1)).rsqrt())

    def probabilities(self, vectors: Tensor, text: Tensor, batch: Batch, fuse: Fuse) -> Tensor:
        return fuse(self.bag_logits(vectors, batch, None), None).softmax(1)
