"""A batch whose reductions are skipped for bags of one sentence, and else run in kernels if no gradient is needed."""

import torch
from torch import Tensor

from tailrex.kernels import bagwise
from tailrex.nn.batch import Batch, suits_kernels


class ScoringBatch(Batch):
    def spread(self, values: Tensor) -> Tensor:
        return values if self._is_lone_sentences else super().spread(values)

    def mean(self, values: Tensor) -> Tensor:
        return values.clone() if self._is_lone_sentences else super().mean(values)

    def max(self, values: Tensor) -> Tensor:
        return values.clone() if self._is_lone_sentences else super().max(values)

    def softmax(self, values: Tensor) -> Tensor:
        if values.requires_grad or not suits_kernels(values):
            return super().softmax(values)
        weights = torch.from_numpy(bagwise.below_maxima(values.contiguous().numpy(), self.offsets)).exp_()
        bagwise.normalise(weights.numpy(), self.offsets)
        return weights

    @property
    def _is_lone_sentences(self) -> bool:
        return len(self.instances) == len(self.pairs)
