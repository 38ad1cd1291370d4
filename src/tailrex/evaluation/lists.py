"""A list of facts against a table of true ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any, NamedTuple

Names = frozenset[str]
"""All that an end of a fact is called, in a form that can be compared."""

STAGES = ("name_not_found", "never_paired", "scored_too_low", "wrong_relation", "undetermined")


class Triple(NamedTuple):
    head: Names
    relation: str
    tail: Names


@dataclass(frozen=True)
class Counts:
    """Figures are fractions from 0 to 1, and None where they are undefined."""

    listed: int
    right: int
    gold: int
    found: int
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, listed: int, right: int, gold: int, found: int) -> "Counts":
        precision, recall = right / listed if listed else None, found / gold if gold else None
        f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0 if listed or gold else None
        return cls(listed, right, gold, found, precision, recall, f1)


@dataclass(frozen=True)
class ListEvaluation(Counts):
    macro_f1: float | None
    misses: dict[str, int]
    """The true facts that were not listed, by the one of `STAGES` that lost them."""
    per_relation: dict[str, Counts]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate_facts(
    listed: Iterable[Triple],
    gold: Iterable[Triple],
    known: Iterable[Triple],
    symmetric: Collection[str],
    stage_of: Callable[[Triple], str],
) -> ListEvaluation:
    """Two ends are the same if they share a name. `known` facts count on neither side, and a repeat counts once.

    `stage_of` says where a true fact was lost whose pair was not listed with any relation.
    """

    def keys(fact: Triple) -> set[tuple[str, str, str]]:
        ways = [(fact.head, fact.tail), *[(fact.tail, fact.head)] * (fact.relation in symmetric)]
        return {key for heads, tails in ways for key in product(heads, [fact.relation], tails)}

    ignored, wanted = set().union(*map(keys, known)), defaultdict(set)
    for fact in gold:
        if (own := keys(fact)) & ignored:
            ignored |= own
        elif not any(fact.relation in symmetric and key in wanted for key in own):
            for key in own:
                wanted[key].add(fact)

    counted, right, found, pairs = Counter[str](), Counter[str](), set[Triple](), set[Names]()
    for fact in listed:
        own = keys(fact)
        pairs.update(frozenset(pair) for pair in product(fact.head, fact.tail))
        matches = set().union(*(wanted.get(key, ()) for key in own))
        if matches - found or not (matches or own & ignored):
            counted[fact.relation] += 1
            right[fact.relation] += bool(matches)
            found |= matches

    true = set().union(*wanted.values())
    misses = Counter(
        "wrong_relation" if any(frozenset(pair) in pairs for pair in product(fact.head, fact.tail)) else stage_of(fact)
        for fact in true - found
    )
    total, recalled = (Counter(fact.relation for fact in facts) for facts in (true, found))
    names = sorted(total.keys() | counted.keys(), key=lambda name: (-total[name], name))
    rows = {name: Counts.of(counted[name], right[name], total[name], recalled[name]) for name in names}
    return ListEvaluation(
        **vars(Counts.of(counted.total(), right.total(), len(true), len(found))),
        macro_f1=sum(rows[name].f1 or 0 for name in total) / len(total) if total else None,
        misses={stage: misses[stage] for stage in STAGES},
        per_relation=rows,
    )
