"""Each pair's best relations."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tailrex.data.bags import Bags
from tailrex.data.parallel import in_parallel
from tailrex.data.ragged import Array
from tailrex.data.tables import PAIRS
from tailrex.progress import log

PAIR_COLUMNS = PAIRS.names[:4]
_SCHEMA = pa.schema(
    [*map(PAIRS.field, PAIR_COLUMNS), ("relation", pa.string())]
    + [(name, pa.float32()) for name in ("score", "text_score")]
)
_STRING = pa.string()
_ROWS_AT_ONCE = 2**14


class Best(NamedTuple):
    """Each [pairs, k], best first."""

    relations: Array
    scores: Array
    text_scores: Array


def predictions(bags: Bags, names: list[str], found: Best, listed: Array | None = None) -> Iterator[pa.Table]:
    """At least one table, with the pairs in their order. `listed` [pairs, k] marks the rows to keep."""
    relations, scores, text_scores = found
    kept = scores.shape[1]
    if listed is not None:
        log.info("rows left out to reach that precision: %d", np.count_nonzero(~listed))

    def table_of(pairs: slice) -> pa.Table:
        best, own = relations[pairs].ravel(), scores[pairs].ravel()
        named = bags.ids_and_names(np.arange(*pairs.indices(len(scores))).repeat(kept))
        few = len(best) < len(names)  # Arrow's own `take` is slow to start
        chosen = pa.array([names[at] for at in best.tolist()], _STRING) if few else pa.array(names, _STRING).take(best)
        columns = [*named, chosen, pa.array(own), pa.array(text_scores[pairs].ravel())]
        table = pa.Table.from_arrays(columns, schema=_SCHEMA)
        return table if listed is None else table.filter(listed[pairs].ravel())

    step = _ROWS_AT_ONCE // max(kept, 1) + 1
    if len(scores) <= step:
        return iter([table_of(slice(step))])
    return in_parallel(table_of, (slice(first, first + step) for first in range(0, len(scores), step)))
