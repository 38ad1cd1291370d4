"""The score that each relation needs for a list to reach a given precision."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.optimize import minimize
from scipy.special import expit, logit

from tailrex.data.ragged import Array
from tailrex.data.tables import positions
from tailrex.embeddings.knowledge import Knowledge
from tailrex.errors import InputError
from tailrex.progress import log
from tailrex.readers.bag.calibration import COMMON_SPREAD, OWN_SPREAD
from tailrex.readers.bag.evidence import SUPPORTED
from tailrex.readers.bag.scoring import Scored

BY_LABELS = "a lower estimate, since the validation labels count a true fact that they lack as wrong"
BY_SCORES = "an estimate from the reader's own scores, which no labels of this text back"
FEWEST_FACTS = 30
"""A figure that rests on fewer may be far off."""
_LOWEST = 0.02
_SLOPE_SPREAD = 0.3


class Judged(NamedTuple):
    """Candidate facts whose truth is known."""

    relation: Array
    score: Array
    true: Array
    weight: Array
    """How many candidates each stands for."""

    @classmethod
    def of(cls, facts: pa.Table, relations: list[str], column: str) -> "Judged":
        """By the score in `column`. The true facts are the `accepted` ones, if the table says."""
        true = np.asarray(facts["accepted"]) if "accepted" in facts.column_names else np.zeros(len(facts), bool)
        relation = positions(facts["relation"], pa.array(relations))
        return cls(relation, facts[column].to_numpy().astype(float), true, np.ones(len(facts)))


class Calibration(NamedTuple):
    """For each relation, the line from a score's log-odds to those of the fact being true."""

    slopes: Array
    shifts: Array

    def logits(self, facts: Judged) -> Array:
        return self.slopes[facts.relation] * _logits(facts.score) + self.shifts[facts.relation]

    def corrected(self, reviewed: Judged | None) -> "Calibration":
        if reviewed is None or not len(reviewed.score):
            return self
        slope, shifts = _fit(self.logits(reviewed), reviewed, len(self.shifts))
        return Calibration(slope * self.slopes, slope * self.shifts + shifts)


def judge(scored: Scored, facts: tuple[Array, Array], weights: Array) -> Array:
    """[N, 5]: `Judged` for the candidates that could be listed, and whether the text supports each."""
    bag, relation = np.nonzero(scored.pair >= _LOWEST)
    pair, width = scored.batch.pairs[bag], scored.pair.shape[1]
    true = np.isin(pair * width + relation, facts[0] * width + facts[1])
    columns = relation, scored.pair[bag, relation], true, weights[pair], scored.text[bag, relation] >= SUPPORTED
    return np.stack(columns, axis=1, dtype=np.float32)


def require_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"the precision is {precision}", "Give a share between 0 and 1, such as 0.9.")


def validated(knowledge: Knowledge, supported: bool) -> Judged:
    """The validation candidates: those that the text supports, or all."""
    if "judged" not in knowledge.arrays:
        cause = "this model holds no validation results to set a precision by"
        raise InputError(cause, "Leave out --precision, or train with this release and validation facts.")
    rows = knowledge.arrays["judged"].astype(float)
    relation, *others = rows[rows[:, 4] >= supported, :4].T
    return Judged(relation.astype(int), *others)


def thresholds(precision: float, relations: int, valid: Judged, reviewed: Judged | None = None) -> Array:
    """[relations]. Each score becomes a probability of being true, and one cut of those gives the precision.

    That lists more than making each relation reach it alone. Reviewed facts correct what the labels said.
    """
    require_precision(precision)
    if not (reviewed and len(reviewed.score)) and valid.true.sum() < FEWEST_FACTS:
        log.warning("the precision rests on only %d validation facts, so it may be far off", valid.true.sum())
    return cut_at(precision, fit_calibration(valid, relations), valid, reviewed)


def fit_calibration(judged: Judged, relations: int) -> Calibration:
    slope, shifts = _fit(_logits(judged.score), judged, relations)
    return Calibration(np.full(relations, slope), shifts)


def cut_at(precision: float, calibration: Calibration, listed: Judged, reviewed: Judged | None = None) -> Array:
    """The score that each relation needs, so that the `listed` facts which reach it have that mean chance."""
    slopes, shifts = calibration = calibration.corrected(reviewed)
    chances = expit(calibration.logits(listed))
    order = np.argsort(-chances)
    reached = np.cumsum((chances * listed.weight)[order]) >= precision * np.cumsum(listed.weight[order])
    cut = chances[order][reached].min(initial=precision) * (1 - 1e-9)  # so that rounding keeps the last fact
    return expit((logit(cut) - shifts) / slopes).clip(min=_LOWEST)


def _logits(scores: Array) -> Array:
    return logit(scores.clip(1e-6, 1 - 1e-6))


def _fit(logits: Array, judged: Judged, relations: int) -> tuple[float, Array]:
    """The most probable slope, and shift for each relation. One with few candidates stays near the common shift."""
    spreads = np.array([_SLOPE_SPREAD, COMMON_SPREAD, *[OWN_SPREAD] * relations])

    def loss(scaled: Array) -> tuple[float, Array]:
        values = scaled * spreads
        slope = np.exp(values[0])
        fitted = slope * logits + values[1] + values[2:][judged.relation]
        errors = judged.weight * (expit(fitted) - judged.true)
        gradient = np.append([slope * errors @ logits, errors.sum()], np.bincount(judged.relation, errors, relations))
        misfit = judged.weight @ (np.logaddexp(0, fitted) - judged.true * fitted)
        return misfit + scaled @ scaled / 2, gradient * spreads + scaled

    values = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B").x * spreads
    return float(np.exp(values[0])), values[1] + values[2:]
