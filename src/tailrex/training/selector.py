"""Sentence selection by reinforcement learning (Feng et al. 2018)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data.ragged import Array
from tailrex.nn.batch import Batch
from tailrex.nn.network import Network
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import CrossEntropy, Step, sentence_logits, turns


class Selector(CrossEntropy):
    """A logistic policy keeps or drops each sentence in turn, given its vector and the mean of those kept so far.

    The classifier trains first, the policy joins it, and then the classifier sees only what the policy keeps. NA bags
    are kept whole. The original's entity vectors and slow copies of the weights are left out.
    """

    POLICY_START, SELECTION_START = 0.3, 0.5
    SAMPLES = 3
    fed = False

    def __init__(self, data: Dataset, size: int) -> None:
        super().__init__(data)
        self.policy = nn.Linear(2 * size, 1)
        nn.init.zeros_(self.policy.weight)
        nn.init.ones_(self.policy.bias)

    def loss(self, network: Network, step: Step) -> Tensor:
        batch = step.batch
        vectors, gold = network.encode(batch), batch.spread(batch.tensor(self.labels[step.examples]))
        losses = functional.cross_entropy(sentence_logits(network, batch, vectors), gold, reduction="none")
        if step.progress < self.POLICY_START:
            return losses.mean()

        kept, log_probability = self.select(vectors.detach(), batch)
        fit, count, labelled = -losses.detach(), batch.sum(kept[:, 1:]), gold > 0
        average = (fit * labelled).sum() / labelled.sum().clamp(min=1)
        reward = torch.where(count > 0, batch.sum(kept[:, 1:] * fit[:, None]) / count.clamp(min=1), average)
        advantage = batch.spread(reward - reward.mean(1, keepdim=True)) * labelled[:, None]
        policy_loss = -(advantage * log_probability[:, 1:]).sum() / (self.SAMPLES * len(batch))
        if step.progress >= self.SELECTION_START:
            losses = losses * torch.where(labelled, kept[:, 0], 1)
        return losses.mean() + policy_loss

    def shares(self, examples: Array, sentences: Array) -> Array:
        return sentences

    def select(self, vectors: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """[S, 1 + SAMPLES]: whether each sentence is kept, greedily and then by sampling, and each log-probability."""
        # The policy is linear, so the mean of the kept vectors is needed only through its weight.
        centred = functional.normalize(vectors - vectors.mean(0), dim=1)
        own, as_context = functional.linear(centred, self.policy.weight.view(2, -1)).unbind(1)
        total, count = vectors.new_zeros(2, len(batch), 1 + self.SAMPLES)
        logits, kept = vectors.new_zeros(2, len(vectors), 1 + self.SAMPLES)
        thresholds = torch.rand_like(kept).index_fill(1, batch.bag.new_zeros(1), 0.5)
        for sentences, bags in turns(batch):
            logit = own[sentences, None] + total[bags] / count[bags].clamp(min=1) + self.policy.bias
            keep = (logit.sigmoid() > thresholds[sentences]).float()
            total, count = total.index_add(0, bags, keep * as_context[sentences, None]), count.index_add(0, bags, keep)
            logits, kept = logits.index_copy(0, sentences, logit), kept.index_copy(0, sentences, keep)
        return kept, -functional.binary_cross_entropy_with_logits(logits, kept, reduction="none")
