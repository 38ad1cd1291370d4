"""How the graph's prior moves the score of what a reader found."""

import numpy as np
from scipy.special import expit, logit

from tailrex.data.ragged import Array

NEUTRAL = 0.1
"""The prior that moves no score. It stands in where there is none, as for a date or a pair across sentences."""
_LOWEST, _HIGHEST = 0.01, 0.999
_SUREST = 1e-6


def ranked(text_scores: Array, priors: Array, weight: float) -> Array:
    """The text's odds, times a power of the ratio between the prior's odds and neutral ones. NaN is no prior."""
    lift = weight * (logit(priors.clip(_LOWEST, _HIGHEST)) - logit(NEUTRAL))
    moved = expit(logit(text_scores.astype(float).clip(_SUREST**2, 1 - _SUREST)) + lift)
    return np.where(np.isnan(lift) | (lift == 0), text_scores, moved)
