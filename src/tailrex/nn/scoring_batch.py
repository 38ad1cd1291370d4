"""A batch whose reductions are skipped for bags of one sentence, and else run in kernels if no gradient is needed."""

import torch
from torch import Tensor

from tailrex.kernels import bagwise
from tailrex.nn.batch import Batch


class ScoringBatch(Batch):
    def spread(self, values: Tensor) -> Tensor:
        return values if self._is_lone_sentences else super().spread(values)

    def mean(self, values: Tensor) -> Tensor:
        return values.clone() if self._is_lone_sentences else super().mean(values)

    def max(self, values: Tensor) -> Tensor:
        if self._is_lone_sentences:
            return values.clone()
        if not _suits_kernels(values):
            return super().max(values)
        return torch.from_numpy(bagwise.maxima(values.contiguous().numpy(), self.offsets))

    def softmax(self, values: Tensor) -> Tensor:
        if not _suits_kernels(values):
            return super().softmax(values)
        weights = torch.from_numpy(bagwise.below_maxima(values.contiguous().numpy(), self.offsets)).exp_()
        bagwise.normalise(weights.numpy(), self.offsets)
        return weights

    @property
    def _is_lone_sentences(self) -> bool:
        return len(self.instances) == len(self.pairs)


def _suits_kernels(values: Tensor) -> bool:
    return values.is_cpu and not values.requires_grad and values.dim() == 2 and values.dtype == torch.float32
