"""Counts of what a scan kept and what it left out."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.mentions import Matches
from tailrex.corpus.names import SHARED, Names
from tailrex.corpus.verdicts import AMBIGUOUS, KEPT, ORDINARY_WORD, REASONS
from tailrex.data.ragged import Array

_LISTED = 20
_FREQUENT_SHARE, _FREQUENT_COUNT = 0.005, 100
"""A name is over-frequent from one mention in 200 sentences, given enough mentions to tell."""
_BY_NAME = pa.schema({"name": pa.string(), "verdict": pa.int64(), "count": pa.int64()})


@dataclass(frozen=True)
class Counts:
    """Of one batch."""

    totals: dict[str, int]
    by_name: pa.Table
    entities: Array
    """Of each mention."""
    shared_names: int

    @classmethod
    def of(cls, names: Names, matches: Matches, entity: Array, **totals: int) -> "Counts":
        form, kept = matches.form, entity >= 0
        # Surnames and variants are not the user's names, so failing to match by one is no drop.
        counted = kept | matches.tagged | matches.is_own
        keys, counts = np.unique((form * 8 + matches.verdict)[counted], return_counts=True)
        totals["mentions"] = int(kept.sum())
        totals["mentions_by_surname"] = int((names.surname[entity[kept]] == form[kept]).sum())
        totals["shared_name_mentions_resolved"] = int((names.entity[form[kept]] == SHARED).sum())
        by_name = pa.table([names.forms.take(keys // 8), keys % 8, counts], schema=_BY_NAME)
        return cls(totals, by_name, entity[kept], names.shared)


class Tally:
    def __init__(self, entities: int) -> None:
        self.by_entity = np.zeros(entities, np.int64)
        self._totals: Counter[str] = Counter()
        self._by_name, self._summed, self._shared_names = _BY_NAME.empty_table(), 0, 0

    def add(self, counts: Counts) -> None:
        self._totals.update(counts.totals)
        self._shared_names = counts.shared_names
        np.add.at(self.by_entity, counts.entities, 1)
        self._by_name = pa.concat_tables([self._by_name, counts.by_name])
        if len(self._by_name) > 2 * self._summed:
            sums = self._by_name.group_by(["name", "verdict"], use_threads=False).aggregate([("count", "sum")])
            self._by_name, self._summed = sums.rename_columns(_BY_NAME.names), len(sums)

    def summary(self) -> dict[str, Any]:
        verdict, count = self._by_name["verdict"].to_numpy(), self._by_name["count"].to_numpy()
        frequent = max(_FREQUENT_COUNT, _FREQUENT_SHARE * self._totals["sentences"])
        return {
            **self._totals,
            "entities": len(self.by_entity),
            "entities_mentioned": int(np.count_nonzero(self.by_entity)),
            "matches_dropped": {reason: int(count[verdict == code].sum()) for code, reason in REASONS.items()},
            "shared_names": self._shared_names,
            "ambiguous_names": _commonest(self._by_name.filter(verdict == AMBIGUOUS)),
            "ordinary_word_names": _commonest(self._by_name.filter(verdict == ORDINARY_WORD)),
            "over_frequent_names": _commonest(self._by_name.filter(verdict == KEPT), frequent),
        }


def _commonest(rows: pa.Table, least: float = 1) -> dict[str, int]:
    sums = rows.group_by("name", use_threads=False).aggregate([("count", "sum")])
    sums = sums.filter(pc.greater_equal(sums["count_sum"], least))
    top = sums.sort_by([("count_sum", "descending"), ("name", "ascending")])[:_LISTED]
    return dict(zip(*top.to_pydict().values(), strict=True))
