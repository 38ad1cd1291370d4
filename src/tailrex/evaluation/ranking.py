"""Where the facts stand among all candidates.

Every ranking metric depends only on the ranks of the facts, so only values are sorted, and only those that reach
the lowest fact. `scores` is [pairs, relations] without NA. A fact whose relation is -1 has no column: it is missed.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tailrex.data.ragged import Array
from tailrex.errors import InputError

Ties = Literal["against", "grouped", "input"]
"""Among equal scores: facts come last; all take the last place, as in scikit-learn; or input order decides."""


class OperatingPoint(NamedTuple):
    f1: float
    precision: float
    recall: float
    threshold: float | None


@dataclass(frozen=True)
class Ranking:
    """The facts that have a score, best first."""

    scores: Array
    ranks: Array
    """Each one's place among all candidates, from 1."""
    found: Array
    """The number of facts down to that place."""
    facts: int
    """The denominator of recall, which includes missed facts."""

    @property
    def precision(self) -> Array:
        return self.found / self.ranks

    @property
    def recall(self) -> Array:
        return self.found / self.facts

    def average_precision(self) -> float:
        return float(self.precision.sum() / max(self.facts, 1))

    def trapezoid_area(self) -> float:
        """The area under the running curve as OpenNRE takes it, with no point added at recall 0."""
        before = (self.found - 1) / np.maximum(self.ranks - 1, 1)
        return float((before + self.precision)[self.ranks > 1].sum() / 2 / max(self.facts, 1))

    def precision_at(self, top: int) -> float:
        return int((self.ranks <= top).sum()) / top

    def point_at(self, threshold: float, listed: int) -> OperatingPoint:
        """`listed` candidates reach the `threshold`."""
        found = int((self.scores >= threshold).sum())
        shares = (2 * found / max(listed + self.facts, 1), found / max(listed, 1), found / max(self.facts, 1))
        return OperatingPoint(*shares, threshold)

    def best_point(self) -> OperatingPoint:
        """The cut with the highest micro F1."""
        if not len(self.ranks):
            return OperatingPoint(0.0, 0.0, 0.0, None)
        f1 = 2 * self.found / (self.ranks + self.facts)
        best = f1.argmax()
        return OperatingPoint(*(float(values[best]) for values in (f1, self.precision, self.recall, self.scores)))


def ranking_auc(scores: Array, fact_pairs: Array, fact_relations: Array) -> float:
    """Average precision over every candidate, with ties against the model. It is 0 without facts."""
    return rank_all(scores, fact_pairs, fact_relations).average_precision()


def rank_all(scores: Array, fact_pairs: Array, fact_relations: Array, ties: Ties = "against") -> Ranking:
    """Rank every (pair, relation) candidate in one list."""
    if np.isnan(scores.max(initial=0)):
        raise InputError("the model gives scores that are not numbers", "Train it again with a lower learning rate.")
    positions = (fact_pairs * scores.shape[1] + fact_relations)[fact_relations >= 0]
    return rank(scores.ravel(), positions, len(fact_pairs), ties)


def rank(candidates: Array, positions: Array, facts: int, ties: Ties = "against") -> Ranking:
    """Rank a list of scores whose true entries stand at `positions`, out of `facts` in all."""
    positions = positions[np.lexsort((positions, -candidates[positions]))]
    values = candidates[positions]
    rivals = candidates[candidates >= values.min(initial=np.inf)]
    rivals.sort()
    found = np.arange(1, len(values) + 1)
    if ties == "input":
        higher = len(rivals) - np.searchsorted(rivals, values, side="right")
        return Ranking(values, higher + _earlier_equals(candidates, positions) + 1, found, facts)
    last_place = len(rivals) - np.searchsorted(rivals, values)
    found_by_then = np.searchsorted(-values, -values, side="right")
    if ties == "grouped":
        return Ranking(values, last_place, found_by_then, facts)
    return Ranking(values, last_place - (found_by_then - found), found, facts)


def ranks_within_pairs(scores: Array, fact_pairs: Array, fact_relations: Array, *, ties_against: bool) -> Array:
    """Each fact's place among its own pair's relations, from 1; infinite for a missed fact."""
    ranks = np.full(len(fact_pairs), np.inf)
    scored = fact_relations >= 0
    rows, own = scores[fact_pairs[scored]], scores[fact_pairs[scored], fact_relations[scored], None]
    ranks[scored] = (rows >= own).sum(axis=1) if ties_against else (rows > own).sum(axis=1) + 1
    return ranks


def _earlier_equals(candidates: Array, positions: Array) -> Array:
    """For each position, how many candidates before it have the same score."""
    if not len(positions):
        return positions
    levels = np.unique(candidates[positions])
    reach = np.flatnonzero(candidates >= levels[0])
    level = np.searchsorted(levels, candidates[reach], side="right") - 1
    equal = levels[level] == candidates[reach]
    keys = np.sort(level[equal] * len(candidates) + reach[equal])
    first = np.searchsorted(levels, candidates[positions]) * len(candidates)
    return np.searchsorted(keys, first + positions) - np.searchsorted(keys, first)
