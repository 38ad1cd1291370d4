"""Deal pairs into folds, so that each can be judged by what was learned from the others."""

import numpy as np

from tailrex.data.matching import pair_keys
from tailrex.data.ragged import Array


class Folds:
    """Pairs are [P, 2] entity numbers. A pair lies in the same fold as its reverse."""

    def __init__(self, pairs: Array, folds: int) -> None:
        self.folds, self._dealt = folds, np.append(np.unique(pair_keys(*pairs.T)), np.iinfo(np.int64).max)

    def of(self, pairs: Array) -> Array:
        """Each pair's fold, or `folds` for a pair that was not dealt."""
        keys = pair_keys(*pairs.T)
        dealt = self._dealt[np.searchsorted(self._dealt, keys)] == keys
        mixed = (keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)).astype(np.int64)
        return np.where(dealt, mixed % self.folds, self.folds)
