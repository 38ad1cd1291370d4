"""Each pair's best relations."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from torch import nn

from tailrex.data.parallel import in_parallel
from tailrex.data.tables import PAIRS
from tailrex.errors import InputError
from tailrex.facts.precision import thresholds, validated
from tailrex.progress import log
from tailrex.readers.bag.scoring import score_best
from tailrex.training.dataset import Dataset

PAIR_COLUMNS = PAIRS.names[:4]
_SCHEMA = pa.schema(
    [*map(PAIRS.field, PAIR_COLUMNS), ("relation", pa.string())]
    + [(name, pa.float32()) for name in ("score", "text_score")]
)
_STRING = pa.string()
_ROWS_AT_ONCE = 2**14


def predictions(network: nn.Module, data: Dataset, top_k: int, precision: float | None = None) -> Iterator[pa.Table]:
    """At least one table. Pairs keep their order, and each one's relations come best first."""
    if top_k < 0:
        raise InputError(f"top_k is {top_k}", "Give the number of relations to keep for each pair, or 0 for all.")
    names = data.knowledge.predicted
    needed = (
        None if precision is None else thresholds(precision, len(names), validated(data.knowledge, supported=False))
    )
    kept = min(top_k or len(names), len(names))
    relations, scores, text_scores = score_best(network, data, kept)
    if needed is not None:
        message = "rows left out to reach a precision of %g on the validation pairs: %d"
        log.info(message, precision, np.count_nonzero(scores < needed[relations]))

    def table_of(pairs: slice) -> pa.Table:
        best, own = relations[pairs].ravel(), scores[pairs].ravel()
        named = data.bags.ids_and_names(np.arange(*pairs.indices(len(scores))).repeat(kept))
        few = len(best) < len(names)  # Arrow's own `take` is slow to start
        chosen = pa.array([names[at] for at in best.tolist()], _STRING) if few else pa.array(names, _STRING).take(best)
        columns = [*named, chosen, pa.array(own), pa.array(text_scores[pairs].ravel())]
        table = pa.Table.from_arrays(columns, schema=_SCHEMA)
        return table if needed is None else table.filter(own >= needed[best])

    step = _ROWS_AT_ONCE // max(kept, 1) + 1
    if len(scores) <= step:
        return iter([table_of(slice(step))])
    return in_parallel(table_of, (slice(first, first + step) for first in range(0, len(scores), step)))
