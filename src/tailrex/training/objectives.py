"""What the training loop minimises."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.data.tables import positions
from tailrex.kernels.elementwise import drop
from tailrex.kernels.threads import share_threads
from tailrex.nn.batch import Batch, Rows
from tailrex.nn.joint import JointReadout
from tailrex.nn.network import Network
from tailrex.nn.operations import Matrix, Operations
from tailrex.nn.randomness import draw_seed
from tailrex.training.dataset import Dataset

_FAR = 1e4
_REVIEW_REPEATS = 4
_NO_LABEL = -1
_HIDDEN_ENTITIES = 0.01
"""The share of entities that training treats as unknown, so that the model has met the case."""


@dataclass
class Step:
    batch: Batch
    examples: Array
    """[B]: indices into the objective's `pairs`."""
    progress: float
    """From 0 to 1 over the run."""

    def encode(self, network: Network) -> Tensor:
        return network.encode(self.batch)

    def by_example(self, feed: Callable[["Step"], Sequence[Array]]) -> list[Tensor]:
        """As `Batch.by_bag`."""
        return [self.batch.tensor(values) for values in feed(self)]

    def padded(self, values: Tensor, padding: int) -> Tensor:
        """[B], with `padding` for any bag that only fills the step up."""
        return values


class Objective(nn.Module, ABC):
    """A loss over examples. Any parameters of its own are trained with the network, and are not saved."""

    pairs: Array
    """The pair of each example."""
    fed = False
    """Whether `loss` takes all that it needs from the host through feeds, and gives padding no weight."""

    def disguised(self, batch: Batch) -> Batch:
        """The batch as training shows it."""
        return batch

    @abstractmethod
    def loss(self, network: Network, step: Step) -> Tensor: ...

    def shares(self, examples: Array, sentences: Array) -> Array:
        """[B]: what each example, with that many sentences, adds to the divisor of a step's mean loss."""
        return np.ones(len(examples))


class CrossEntropy(Objective):
    """A softmax over the relations, with one example per fact and one per NA pair, as the papers train."""

    class_weights: Tensor
    fed = True

    def __init__(self, data: Dataset, facts: tuple[Array, Array] | None = None) -> None:
        super().__init__()
        pairs, relations = facts or data.bags.gold(data.relations)
        negatives = np.setdiff1d(np.arange(len(data)), pairs)
        self.pairs = np.concatenate([pairs, negatives])
        self.labels = np.concatenate([relations, np.zeros_like(negatives)])
        self._na_queries = relations if data.preset.na_query == "drawn" else None
        counts = np.bincount(self.labels, minlength=len(data.relations)).clip(min=1)
        self._class_weights = counts**-data.preset.class_weight_power
        self.register_buffer("class_weights", torch.tensor(self._class_weights).float())

    def loss(self, network: Network, step: Step) -> Tensor:
        gold, queries = step.by_example(self._labels_and_queries)
        outputs = network.readout.logits(step.encode(network), step.batch, queries)  # type: ignore[operator]
        targets = step.padded(self.targets(outputs[0].detach(), gold, step), _NO_LABEL)
        first, *rest = (
            functional.cross_entropy(logits, targets, self.class_weights, ignore_index=_NO_LABEL) for logits in outputs
        )
        return sum(rest, first)

    def _labels_and_queries(self, step: Step) -> list[Array]:
        gold = self.labels[step.examples]
        if self._na_queries is None or not len(self._na_queries):
            return [gold, gold]
        drawn = self._na_queries[torch.randint(len(self._na_queries), gold.shape).numpy()]
        return [gold, np.where(gold > 0, gold, drawn)]

    def shares(self, examples: Array, sentences: Array) -> Array:
        return self._class_weights[self.labels[examples]]

    def targets(self, logits: Tensor, gold: Tensor, step: Step) -> Tensor:
        return gold


class SoftLabel(CrossEntropy):
    """Liu et al. (2017): after a plain start, a label gives way to a prediction that is far more probable."""

    CONFIDENCE = 0.9
    START = 0.5
    fed = False

    def targets(self, logits: Tensor, gold: Tensor, step: Step) -> Tensor:
        if step.progress < self.START:
            return gold
        probabilities = logits.softmax(1)
        bonus = self.CONFIDENCE * probabilities.amax(1, keepdim=True)
        return probabilities.scatter_add(1, gold[:, None], bonus).argmax(1)


class PairObjective(Objective, ABC):
    """One example per pair, with the set of its relations."""

    def __init__(self, data: Dataset) -> None:
        super().__init__()
        pairs, relations = data.bags.gold(data.relations)
        self.pairs, self._relations = np.arange(len(data)), len(data.relations)
        self._facts = Rows(relations, ragged.offsets_of(np.bincount(pairs, minlength=len(data))))

    def gold(self, batch: Batch) -> Tensor:
        """[B, R] of bool. NA's column is false."""
        return batch.by_bag(self._gold)[0]

    def _gold(self, batch: Batch) -> list[Array]:
        facts, gold = self._facts.select(batch.pairs), np.zeros((len(batch), self._relations), bool)
        gold[ragged.owners(facts.offsets), facts.ids] = True
        return [gold]


class MultiLabel(PairObjective):
    """A sigmoid per relation, for the whole model and for its reading of the text alone."""

    fed = True

    def __init__(self, data: Dataset, weights: Array) -> None:
        """`weights` [pairs] is how much each pair counts. One that counts for nothing is left out.

        A reviewed fact is a further example, several times over, which teaches that one relation only.
        """
        super().__init__(data)
        labelled = np.flatnonzero(weights[: data.knowledge.arrays.get("labelled_pairs", [None])[0]])
        reviewed, relations = (np.repeat(column, _REVIEW_REPEATS) for column in _reviewed(data))
        self.pairs, self._only = np.append(labelled, reviewed), np.append(0 * labelled, relations)
        self._weights = np.append(weights[labelled], np.ones(len(reviewed))).astype(np.float32)
        self._states_nothing, self._doubt = data.states_nothing, data.preset.missing_labels
        self._has_reviews = len(reviewed) > 0

    def disguised(self, batch: Batch) -> Batch:
        share_threads()
        shown = drop(np.ones(batch.entities.size, np.float32), draw_seed(), float(_HIDDEN_ENTITIES)) > 0
        return replace(batch, entities=batch.entities * shown.reshape(-1, 2))

    def loss(self, network: Network, step: Step) -> Tensor:
        on = cast(JointReadout, network.readout).operations(step.batch)
        return on.tensors(self.total(on, network, on.given(step.encode(network)), step))[0].view(())

    def total(self, on: Operations[Matrix], network: Network, vectors: Matrix, step: Step) -> Matrix:
        weights, doubt, *taught = on.by_example(step, self._weighting)
        weights = step.padded(weights, 0)
        weights = (weights / weights.sum())[:, None]
        weights = weights * taught[0] if taught else weights
        gold, stated = on.by_bag(self._targets)
        pair, reading, _ = cast(JointReadout, network.readout).logits(on, vectors)
        best = on.max(on.add(reading.sentence, on.fixed(*on.by_sentence(self._handicaps))))
        total = on.add(
            on.binary_loss(pair, gold, weights, doubt if self._doubt else None),
            on.binary_loss(best, gold & stated, weights),
        )
        return total if reading.text is None else on.add(total, on.binary_loss(reading.text, gold, weights))

    def _weighting(self, step: Step) -> list[Array]:
        """Each example's weight and doubt. If there are reviews, also which relations it teaches."""
        only = self._only[step.examples, None]
        taught = [(only == 0) | (only == np.arange(1, self._relations))] if self._has_reviews else []
        return [self._weights[step.examples], np.float32(self._doubt) * (only == 0), *taught]

    def _targets(self, batch: Batch) -> list[Array]:
        """Lists and denials are taught to be no evidence, which carries over to those that the rules miss."""
        return [self._gold(batch)[0][:, 1:], *batch.computed(self._is_stated)]

    def _handicaps(self, batch: Batch) -> list[Array]:
        """They keep a list or a denial from being its bag's best sentence, unless it has no other kind."""
        (stated,) = batch.computed(self._is_stated)
        return [np.float32(-_FAR) * (self._states_nothing[batch.instances, None] & stated.repeat(batch.sizes, 0))]

    def _is_stated(self, batch: Batch) -> list[Array]:
        return [~np.logical_and.reduceat(self._states_nothing[batch.instances], batch.offsets[:-1])[:, None]]

    def shares(self, examples: Array, sentences: Array) -> Array:
        return self._weights[examples]


def _reviewed(data: Dataset) -> tuple[Array, Array]:
    """The pair and the relation of each decision that this data set can teach."""
    reviewed, width = data.knowledge.reviewed.astype(np.int64), len(data.knowledge.entities) + 1
    pairs = positions(pa.array(reviewed[:, 0] * width + reviewed[:, 2]), pa.array(data.entities @ [width, 1]))
    taught = (pairs >= 0) & (reviewed[:, 1] > 0) & (reviewed[:, 1] < len(data.relations))
    return pairs[taught], reviewed[taught, 1]


def sentence_logits(network: Network, batch: Batch, vectors: Tensor | None = None) -> Tensor:
    vectors = network.encode(batch) if vectors is None else vectors
    return network.readout.aggregator.sentence_logits(vectors, batch)  # type: ignore[union-attr, operator]


def turns(batch: Batch) -> list[tuple[Tensor, Tensor]]:
    """The first sentence of every bag, then the second of those that have one, and so on, each with its bags."""
    sizes = batch.sizes
    bags = [np.flatnonzero(sizes > turn) for turn in range(sizes.max())]
    return [(batch.tensor(batch.offsets[rows] + turn), batch.tensor(rows)) for turn, rows in enumerate(bags)]
