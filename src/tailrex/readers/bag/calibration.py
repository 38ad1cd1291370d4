"""Shift each relation's logit, so that its scores agree with the validation pairs."""

import numpy as np
from scipy.special import expit, logit

from tailrex.data.ragged import Array

COMMON_SPREAD, OWN_SPREAD = 1.5, 0.4
"""Standard deviations of the priors on the shift that all relations share, and on each one's own."""
_ROUNDS = 10


def fit_shifts(scores: Array, fact_relations: Array, weights: Array | None = None) -> Array:
    """[relations]: the most probable shifts given the facts. A relation with few of them stays near the common one."""
    logits = logit(scores.clip(1e-9, 1 - 1e-6))
    facts = np.bincount(fact_relations, weights, minlength=scores.shape[1])
    common, own = 0.0, np.zeros(scores.shape[1])
    for _ in range(_ROUNDS):  # Newton's method, in bounded steps
        expected = expit(logits + (common + own).astype(np.float32))
        slope = facts - expected.sum(axis=0) - own / OWN_SPREAD**2
        weight = (expected * (1 - expected)).sum(axis=0)
        bend = weight + 1 / OWN_SPREAD**2
        pull = (slope + own / OWN_SPREAD**2 - weight * slope / bend).sum() - common / COMMON_SPREAD**2
        step = np.clip(pull / ((weight - weight**2 / bend).sum() + 1 / COMMON_SPREAD**2), -1, 1)
        common, own = common + step, own + np.clip((slope - weight * step) / bend, -1, 1)
    return (common + own).astype(np.float32)
