"""What the page opens with: how many facts are right, how that is known, and which input to change next."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tailrex.evaluation.results import TAIL_ROWS, Evaluation
from tailrex.facts.precision import FEWEST_FACTS
from tailrex.report.wording import counted, listed_counts

_LOSSES = {
    "an entity has no name": "Give names in --entities: {share} of the graph's facts have an end with no name.",
    "an entity is never mentioned": (
        "Add aliases to --entities, or text about these entities: {share} of the graph's facts have an end that the "
        "text never names."
    ),
    "the two never share a sentence": (
        "Add text that states what the graph holds: the ends of {share} of its facts never share a sentence."
    ),
}
_LARGE_LOSS = 0.3


class Verdict(NamedTuple):
    right: str
    """The estimate. Empty if there is none."""
    basis: str
    advice: str


def verdict(
    counts: Mapping[str, int],
    relations: Mapping[str, Mapping[str, Any]],
    known: int,
    listed: Evaluation | None,
    expected: Mapping[str, Any] | None,
    alignment: Mapping[str, Any] | None,
) -> Verdict:
    """`counts` are the stated facts by relation, and `known` those of the graph. `listed` judges a held-out list, and
    `expected` is the `value` and `basis` of the precision that the model expects."""
    return Verdict(*_estimate(sum(counts.values()), listed, expected), _advice(counts, relations, known, alignment))


def _estimate(facts: int, listed: Evaluation | None, expected: Mapping[str, Any] | None) -> tuple[str, str]:
    if not facts:
        return "", ""
    tried, confirmed, _ = listed_counts(listed.per_relation) if listed and listed.facts else (0, 0, 0)
    test = f"In a test on held-out text, the graph confirmed {confirmed:,} of the {counted(tried, 'fact')} listed."
    if expected and expected["value"] is not None:
        return _about(
            facts, expected["value"]
        ), f"That is {expected['basis']}. {test * (tried >= FEWEST_FACTS)}".strip()
    if tried < FEWEST_FACTS:
        return "", "Too few known facts were held out to tell how many of these are right."
    caveat = "That is a rough guide: the graph lacks some true facts, and new ones may be harder than known ones."
    return _about(facts, confirmed / tried), f"{test} {caveat}"


def _about(facts: int, share: float) -> str:
    """To two digits, since more would suggest that they are known."""
    right = min(round(float(f"{facts * share:.2g}")), facts)
    return f"About {right:,} ({share:.0%}) may be right."


def _advice(
    counts: Mapping[str, int],
    relations: Mapping[str, Mapping[str, Any]],
    known: int,
    alignment: Mapping[str, Any] | None,
) -> str:
    """The first lack that the run shows, of those that cost the most."""
    if alignment:
        facts = alignment["facts"]
        lost, reason = max((facts["dropped"].get(reason, 0), reason) for reason in _LOSSES)
        if lost >= _LARGE_LOSS * facts["given"]:
            return _LOSSES[reason].format(share=f"{lost / facts['given']:.0%}")
    elif known:
        return "Add aliases to --entities, or text about the graph's entities: none of its facts was found in the text."
    rare = [id for id, relation in relations.items() if (relation["rows"] or 0) < TAIL_ROWS[0]]
    if mute := [id for id in rare if id in counts and not relations[id]["description"]]:
        have = counted(len(mute), "listed relation")
        return f"Describe the relations in --relations: {have} had few known facts and no description to learn from."
    if not counts and known:
        return "Add text that states facts which the graph lacks."
    if not counts:
        return "List the relations that this text is about in --relations, each with a description."
    if not known:
        return "Give facts that you already know as --kg, so that the model learns how this text states them."
    return "Decide some facts of the review queue, and run again with --feedback."
