"""Relations that imply others, such as a country implying a location, or "part of" the reverse "has part".

A network learns such links from its labels. Where the training labels miss them and the validation labels do not, a
few rules make up for it. Rules are [N, 4]: the implied relation, the implying one, 1 if that holds for the reverse
pair, and the probability that it carries over.
"""

import numpy as np
import torch
from torch import Tensor

from tailrex.data.ragged import Array

_CHANCES = np.geomspace(0.04, 1, 10, dtype=np.float32)
_OWN_SHARES = np.array([1, 0.8, 0.6, 0.4, 0.2, 0.05], np.float32)
_FEWEST_FACTS, _MOST_FACTS, _MOST_RULES, _TRIED = 3, 2000, 4, 16
_DOUBT = 2.0
"""Pairs that every rule is assumed to have failed on."""
_FLOOR = 1e-3
"""Of a fact's score, so that a few facts which the network missed wholly do not prove a rule."""


def fit_implications(scores: Array, reverses: Array, facts: tuple[Array, Array]) -> tuple[Array, Array]:
    """The rules that the `facts` bear out, and for each fact the share that the rules leave to its own score.

    Counts are taken as Poisson, so only the facts' rows and each column's sum matter. A rule must raise the likelihood
    by more than the best of as many useless rules would.
    """
    relations = scores.shape[1]
    totals, needed = np.append(scores.sum(axis=0), reverses.sum(axis=0)) + _DOUBT, np.log(2 * relations**2)
    rules, own_shares = [], np.ones(len(facts[0]))
    for relation in np.flatnonzero(np.bincount(facts[1], minlength=relations) >= _FEWEST_FACTS):
        rows = np.flatnonzero(facts[1] == relation)
        sample = facts[0][rows[:: len(rows) // _MOST_FACTS + 1]]
        sources, costs = np.hstack([scores[sample], reverses[sample]]), totals * len(sample) / len(rows)
        sources[:, relation] += _FLOOR
        if len(columns := _chosen(sources, costs, int(relation), needed)) > 1:
            shares = _shares(sources[:, columns], costs[columns])
            chances, own_shares[rows] = (shares.sum(axis=0) / costs[columns]).clip(max=0.99), shares[:, 0].mean()
            for column, chance in zip(columns[1:], chances[1:], strict=True):
                rules.append([relation, column % relations, column // relations, chance])
    return np.array(rules, np.float32).reshape(-1, 4), own_shares


def _chosen(sources: Array, costs: Array, own: int, needed: float) -> list[int]:
    """The relation's own column, then one by one the others that explain its facts best."""
    columns = [own]
    while len(columns) <= _MOST_RULES:
        expected = sources[:, columns] @ (_shares(sources[:, columns], costs[columns]).sum(axis=0) / costs[columns])
        promise = (sources / (expected[:, None] + sources)).sum(axis=0) / np.sqrt(costs)
        tried = np.setdiff1d(np.argsort(-promise)[:_TRIED], columns)
        mixed = _OWN_SHARES[:, None, None, None] + np.multiply.outer(_CHANCES, sources[:, tried].T / expected)
        saved = (1 - _OWN_SHARES)[:, None, None] * len(sources) - np.outer(_CHANCES, costs[tried])
        gains = (np.log(mixed).sum(axis=3) + saved).max(axis=(0, 1))
        if gains.max(initial=0) < needed:
            break
        columns.append(int(tried[gains.argmax()]))
    return columns


def _shares(sources: Array, costs: Array) -> Array:
    """How much of each fact each column accounts for, by expectation maximisation."""
    weights = np.ones(len(costs))
    for _ in range(20):
        shares = sources * weights / (sources @ weights)[:, None]
        weights = shares.sum(axis=0) / costs
    return shares


def reads_reverses(rules: Array) -> bool:
    return bool(rules[:, 2].any())


def imply(rules: Array, scores: Tensor, reverses: Tensor) -> Tensor:
    """[N, R - 1]: a fact holds by its own score, or by any of its rules. Only rules on the reverse read `reverses`."""
    implied, source, backwards, chance = torch.from_numpy(rules).to(scores.device).unbind(1)
    sources = torch.cat([scores, reverses], dim=1)
    fails = (-chance * sources[:, (source + scores.shape[1] * backwards).long()]).log1p()
    return scores - (1 - scores) * torch.zeros_like(scores).index_add_(1, implied.long(), fails).expm1()
