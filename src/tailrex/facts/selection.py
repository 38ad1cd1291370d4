"""Narrow a list of facts by a user's decisions, and to a precision."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.ragged import Array
from tailrex.data.tables import positions
from tailrex.facts.known import FactSet
from tailrex.facts.ranking import Facts
from tailrex.formats.feedback import FEEDBACK
from tailrex.progress import log

_FEWEST_REVIEWED = 20


class Cut(NamedTuple):
    column: str
    """The score that it applies to."""
    thresholds: Array
    """[relations]."""
    basis: str
    """What the precision rests on, where no decisions correct it."""

    @classmethod
    def of(cls, summary: dict[str, Any]) -> "Cut":
        """From the second result of `select`."""
        return cls(summary["applies_to"], np.array(list(summary["thresholds"].values())), summary["basis"])

    def passes(self, facts: pa.Table, relations: list[str]) -> Array:
        relation = positions(facts["relation"], pa.array(relations))
        return facts[self.column].to_numpy() >= self.thresholds[relation]


class Judge(Protocol):
    """What a model knows of how far its scores can be trusted."""

    @property
    def relations(self) -> list[str]: ...

    @property
    def symmetric(self) -> list[str]: ...

    def was_taught(self, facts: pa.Table) -> Array:
        """Whether it learned from a decision on each."""

    def cut(self, precision: float, facts: pa.Table, reviewed: pa.Table) -> Cut:
        """`reviewed` are some of the facts, with a column `accepted`."""


def verdicts(facts: pa.Table, decisions: pa.Table, symmetric: list[str]) -> tuple[Array, Array]:
    """Whether each fact was accepted, and whether it was rejected."""
    accepted, rejected = (FactSet.of(decisions.filter(pc.field("accepted") == verdict)) for verdict in (True, False))
    is_rejected = rejected.holds(facts, symmetric)
    return accepted.holds(facts, symmetric) & ~is_rejected, is_rejected


def select(
    facts: Facts, model: Judge, precision: float | None, feedback: pa.Table | None
) -> tuple[Facts, dict[str, Any]]:
    """Without the rejected facts, and with `precision` without the supported ones that score too low, unless accepted.

    The second result says how the thresholds were set.
    """
    if precision is None and feedback is None:
        return facts, {}
    decisions = FEEDBACK.empty_table() if feedback is None else feedback
    listed, summary = facts.supported, {}
    is_accepted, is_rejected = verdicts(listed, decisions, model.symmetric)
    agreed, refused = verdicts(facts.suggested, decisions, model.symmetric)
    if (unmatched := len(decisions) - sum(map(np.sum, (is_accepted, is_rejected, agreed, refused)))) > 0:
        log.info("decisions that match none of the facts found: %d of %d", unmatched, len(decisions))
    kept = ~is_rejected
    if precision is not None:
        # The model's scores of facts that it trained on say nothing of the others.
        fresh = (is_accepted | is_rejected) & ~model.was_taught(listed)
        if 0 < fresh.sum() < _FEWEST_REVIEWED:
            log.warning(
                "decisions that are too few to judge a precision by: %d of the %d needed", fresh.sum(), _FEWEST_REVIEWED
            )
            fresh[:] = False
        cut = model.cut(precision, listed, listed.filter(fresh).append_column("accepted", pa.array(is_accepted[fresh])))
        low = kept & ~cut.passes(listed, model.relations) & ~is_accepted
        kept &= ~low
        basis = f"an estimate from {fresh.sum()} reviewed facts" if fresh.any() else cut.basis
        log.info("facts left out to reach a precision of %g: %d. That precision is %s.", precision, low.sum(), basis)
        by_relation = dict(zip(model.relations, cut.thresholds.round(4).tolist(), strict=True))
        summary = {"asked": precision, "basis": basis, "left_out": int(low.sum())}
        summary |= {"applies_to": cut.column, "thresholds": by_relation}
    dropped = int(is_rejected.sum() + refused.sum())
    return Facts(listed.filter(kept), facts.suggested.filter(~refused), facts.known + dropped), summary
