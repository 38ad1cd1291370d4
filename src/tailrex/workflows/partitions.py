"""The new facts of a whole corpus, scored one partition of pairs at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tailrex.corpus.labels import find_candidates
from tailrex.corpus.scan import Scan
from tailrex.data.bags import Bags
from tailrex.facts.ranking import SUGGESTED, Facts, new_facts
from tailrex.readers.bag.reader import MIN_SCORE
from tailrex.shards.spools import Shards, mapped
from tailrex.shards.workspace import Workspace
from tailrex.training.dataset import Dataset
from tailrex.workflows.shipping import ModelStage

if TYPE_CHECKING:
    from tailrex.workflows.bag_model import BagModel

_BEST_FIRST = "SELECT * FROM facts ORDER BY score DESC, head, relation, tail"


def find_facts(
    model: "BagModel",
    scan: Scan,
    known: pa.Table,
    space: Workspace,
    min_score: float | None = None,
    device: str = "auto",
    finish: Callable[[pa.Table], pa.Table] = lambda facts: facts,
    suggested: float = SUGGESTED,
) -> Facts:
    """Memory-mapped tables, best first, without the `known` triples.

    `finish` may drop rows from each part of either table, or add columns. `device` is that of Ray's workers.
    """
    nothing = model.new_facts(scan.candidates(slice(0)), known[:0], min_score)
    lists, left_out, cropped = (space.shards(), space.shards()), 0, 0
    stage = _ScoreStage(model, device, MIN_SCORE if min_score is None else min_score, suggested)
    for *tables, count, cut in space.map(stage, _partitions(scan, known, space)):
        left_out, cropped = left_out + count, cropped + cut
        for shards, table in zip(lists, tables, strict=True):
            shards.add(finish(table))
    model.log_cropped(cropped)
    schema = finish(nothing.supported).schema
    return Facts(best_first(lists[0], schema, space), best_first(lists[1], schema, space), left_out)


def best_first(facts: Shards, schema: pa.Schema, space: Workspace) -> pa.Table:
    """Memory-mapped."""
    return mapped(space.query(_BEST_FIRST, facts=facts) if len(facts) else (), schema, space.folder)


def _partitions(scan: Scan, known: pa.Table, space: Workspace) -> Iterator[tuple[Bags, pa.Table]]:
    """Each with the known triples that join its pairs."""
    candidate = find_candidates(known, scan, space)[2]
    known, pair = known.filter(candidate >= 0), candidate[candidate >= 0] % max(len(scan.keys), 1)
    known, pair = known.take(np.argsort(pair)), np.sort(pair)
    for part in scan.partitions():
        yield scan.candidates(part), known[slice(*np.searchsorted(pair, [part.start, part.stop]))]


@dataclass(frozen=True)
class _ScoreStage(ModelStage["BagModel"]):
    min_score: float
    suggested: float

    records = (Bags,)

    def start(self) -> Callable[[Any], tuple]:
        return self._score

    def _score(self, partition: tuple[Bags, pa.Table]) -> tuple:
        """`Facts`, and the sentences that were cut short."""
        model = self.model
        data = Dataset(partition[0], model.knowledge, model.preset, model.device)
        return *new_facts(model.network, data, partition[1], self.min_score, True, self.suggested), data.cropped
