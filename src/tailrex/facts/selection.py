"""Narrow a list of facts by a user's decisions, and to a precision."""

from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.data.matching import is_among
from tailrex.data.tables import positions
from tailrex.embeddings.knowledge import Knowledge
from tailrex.facts.precision import BY_LABELS, Judged, thresholds, validated
from tailrex.facts.ranking import Facts
from tailrex.formats.feedback import FEEDBACK
from tailrex.progress import log

_FEWEST_REVIEWED = 20


def select(
    facts: Facts, knowledge: Knowledge, precision: float | None, feedback: pa.Table | None
) -> tuple[Facts, dict[str, Any]]:
    """Without the rejected facts, and with `precision` without the supported ones that score too low, unless accepted.

    The second result says how the thresholds were set.
    """
    if precision is None and feedback is None:
        return facts, {}
    decisions = FEEDBACK.empty_table() if feedback is None else feedback
    accepted, rejected = (decisions.filter(np.asarray(decisions["accepted"]) == verdict) for verdict in (True, False))
    listed, summary = facts.supported, {}
    is_accepted, is_rejected = is_among(listed, accepted), is_among(listed, rejected)
    if unmatched := (~is_among(decisions, listed) & ~is_among(decisions, facts.suggested)).sum():
        log.info("decisions that match none of the facts found: %d of %d", unmatched, len(decisions))
    kept = ~is_rejected
    if precision is not None:
        relation, score = positions(listed["relation"], pa.array(knowledge.predicted)), listed["score"].to_numpy()
        # The model's scores of facts that it trained on say nothing of the others.
        fresh = (is_accepted | is_rejected) & (knowledge.decisions_on(listed) == 0)
        if 0 < fresh.sum() < _FEWEST_REVIEWED:
            log.warning(
                "decisions that are too few to judge a precision by: %d of the %d needed", fresh.sum(), _FEWEST_REVIEWED
            )
            fresh[:] = False
        reviewed = Judged(relation[fresh], score[fresh], is_accepted[fresh], np.ones(fresh.sum()))
        valid = validated(knowledge, supported=True)
        needed = thresholds(precision, len(knowledge.predicted), valid, reviewed if fresh.any() else None)
        low = kept & (score < needed[relation]) & ~is_accepted
        kept &= ~low
        basis = f"an estimate from {fresh.sum()} reviewed facts" if fresh.any() else BY_LABELS
        log.info("facts left out to reach a precision of %g: %d. That precision is %s.", precision, low.sum(), basis)
        by_relation = dict(zip(knowledge.predicted, needed.round(4).tolist(), strict=True))
        summary = {"asked": precision, "basis": basis, "left_out": int(low.sum()), "thresholds": by_relation}
    suggested = facts.suggested.filter(~is_among(facts.suggested, rejected))
    dropped = int(is_rejected.sum()) + len(facts.suggested) - len(suggested)
    return Facts(listed.filter(kept), suggested, facts.known + dropped), summary
