"""Each pair's best relations."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from torch import nn

from tailrex.data.parallel import in_parallel
from tailrex.data.ragged import Array
from tailrex.errors import InputError
from tailrex.facts.precision import thresholds, validated
from tailrex.facts.scoring import score_best
from tailrex.training.dataset import Dataset

PAIR_COLUMNS = ["head", "tail", "head_name", "tail_name"]
_ROWS_AT_ONCE = 2**14


def predictions(network: nn.Module, data: Dataset, top_k: int, precision: float | None = None) -> Iterator[pa.Table]:
    """At least one table. Pairs keep their order, and each one's relations come best first."""
    if top_k < 0:
        raise InputError(f"top_k is {top_k}", "Give the number of relations to keep for each pair, or 0 for all.")
    names = pa.array(data.knowledge.predicted)
    needed = (
        None if precision is None else thresholds(precision, len(names), validated(data.knowledge, supported=False))
    )
    kept = min(top_k or len(names), len(names))
    relations, scores, text_scores = score_best(network, data, kept)

    def table_of(rows: Array) -> pa.Table:
        pairs = data.bags.pairs.select(PAIR_COLUMNS).take(np.repeat(rows, kept))
        columns = {
            "relation": names.take(relations[rows].ravel()),
            "score": scores[rows].ravel(),
            "text_score": text_scores[rows].ravel(),
        }
        table = pa.table(dict(zip(PAIR_COLUMNS, pairs.columns, strict=True)) | columns)
        return table if needed is None else table.filter((scores[rows] >= needed[relations[rows]]).ravel())

    yield from in_parallel(table_of, np.array_split(np.arange(len(data)), relations.size // _ROWS_AT_ONCE + 1))
