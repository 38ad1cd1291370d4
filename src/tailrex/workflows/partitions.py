"""The new facts of a whole corpus, scored one partition of pairs at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.corpus.labels import find_candidates
from tailrex.corpus.scan import Scan
from tailrex.data.bags import Bags
from tailrex.facts.ranking import MIN_SCORE, Facts, new_facts
from tailrex.shards.spools import mapped
from tailrex.shards.workspace import Workspace
from tailrex.storage import temporary_folder
from tailrex.training.dataset import Dataset
from tailrex.workflows.load import load
from tailrex.workflows.model import Model

_BEST_FIRST = "SELECT * FROM facts ORDER BY score DESC, head, relation, tail"


def find_facts(
    model: Model,
    scan: Scan,
    known: pa.Table,
    space: Workspace,
    min_score: float = MIN_SCORE,
    device: str = "auto",
    finish: Callable[[pa.Table], pa.Table] = lambda facts: facts,
) -> Facts:
    """Memory-mapped tables, best first, without the `known` triples.

    `finish` may drop rows from each part of either table, or add columns. `device` is that of Ray's workers.
    """
    nothing = model.new_facts(scan.candidates(slice(0)), known[:0], min_score)
    lists, left_out, cropped = (space.shards(), space.shards()), 0, 0
    for *tables, count, cut in space.map(_ScoreStage(model, min_score, device), _partitions(scan, known, space)):
        left_out, cropped = left_out + count, cropped + cut
        for shards, table in zip(lists, tables, strict=True):
            shards.add(finish(table))
    model.log_cropped(cropped)
    schema = finish(nothing.supported).schema
    ordered = (space.query(_BEST_FIRST, facts=shards) if len(shards) else () for shards in lists)
    supported, suggested = (mapped(parts, schema, space.folder) for parts in ordered)
    return Facts(supported, suggested, left_out)


def _partitions(scan: Scan, known: pa.Table, space: Workspace) -> Iterator[tuple[Bags, pa.Table]]:
    """Each with the known triples that join its pairs."""
    candidate = find_candidates(known, scan, space)[2]
    known, pair = known.filter(candidate >= 0), candidate[candidate >= 0] % max(len(scan.keys), 1)
    known, pair = known.take(np.argsort(pair)), np.sort(pair)
    for part in scan.partitions():
        yield scan.candidates(part), known[slice(*np.searchsorted(pair, [part.start, part.stop]))]


@dataclass(frozen=True)
class _ScoreStage:
    model: Model
    min_score: float
    device: str

    records = (Bags,)

    def start(self) -> Callable[[Any], tuple]:
        return self._score

    def _score(self, partition: tuple[Bags, pa.Table]) -> tuple:
        """`Facts`, and the sentences that were cut short."""
        model = self.model
        data = Dataset(partition[0], model.knowledge, model.preset, model.device)
        return *new_facts(model.network, data, partition[1], self.min_score), data.cropped

    def __reduce__(self) -> tuple:
        """A model goes to a worker as the files of its folder, and is loaded onto that worker's device."""
        with temporary_folder() as folder:
            self.model.save(Path(folder, "model"))
            files = {file.name: file.read_bytes() for file in Path(folder, "model").iterdir()}
        return _received, (files, self.min_score, self.device)


def _received(files: dict[str, bytes], min_score: float, device: str) -> _ScoreStage:
    with temporary_folder() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return _ScoreStage(load(folder, device), min_score, device)
