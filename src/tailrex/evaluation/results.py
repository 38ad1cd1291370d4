"""What an evaluation returns. Figures are fractions from 0 to 1, and None where they are undefined."""

from dataclasses import asdict, dataclass
from typing import Any

TAIL_ROWS = (100, 200)
"""The papers' two tails: relations with fewer training rows than this. Plain "tail" means the first."""


@dataclass(frozen=True)
class Estimate:
    """A mean over relations, with its 95% bootstrap interval if there are at least two."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Curve:
    """Points of the precision-recall curve, by rising recall."""

    recall: list[float]
    precision: list[float]


@dataclass(frozen=True)
class RelationResult:
    relation: str
    training_rows: int
    facts: int
    predicted: int
    """Pairs that reach the evaluation's threshold. Precision, recall and F1 are taken there."""
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None


@dataclass(frozen=True)
class TailResult:
    """Macro figures over the tested relations that have fewer than `under` training rows."""

    under: int
    relations: int
    facts: int
    map: Estimate
    hits_facts: int
    """The facts behind `hits`. The papers' protocol counts at most one a pair."""
    hits: dict[int, Estimate]


@dataclass(frozen=True)
class Evaluation:
    protocol: str
    pairs: int
    facts: int
    unknown_facts: int
    """Facts of relations that the model lacks, or that lie outside the papers' relation list."""
    shared_pairs: int | None
    """Test pairs that training also held, where that is known."""
    auc: float | None
    average_precision: float | None
    """The same as `auc`, except under the papers' protocol: there `auc` is PA-TRP's and this is LeKAN's."""
    f1: float | None
    precision: float | None
    recall: float | None
    threshold: float | None
    """The score at which micro F1 is highest, or from which a fact is listed."""
    macro_f1: float | None
    map: float | None
    precision_at: dict[int, float | None]
    tails: list[TailResult]
    """One for each of `TAIL_ROWS`."""
    per_relation: list[RelationResult]
    """By falling number of training rows."""
    curve: Curve

    @property
    def tail_map(self) -> float | None:
        return self.tails[0].map.value

    def to_dict(self) -> dict[str, Any]:
        """Everything as JSON values, with the main tail figures repeated at the top level."""
        tail = self.tails[0]
        headline = {"tail_map": self.tail_map, "tail_facts": tail.facts, "tail_relations": tail.relations}
        headline |= {f"tail_hits@{k}": hits.value for k, hits in tail.hits.items()}
        result = asdict(self, dict_factory=_text_keys)
        long = {name: result.pop(name) for name in ("tails", "per_relation", "curve")}
        return result | headline | long


def _text_keys(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: {str(key): item for key, item in value.items()} if isinstance(value, dict) else value
        for name, value in fields
    }
