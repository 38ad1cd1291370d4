"""Find the rows of one table in another."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tailrex.data.ragged import Array
from tailrex.data.tables import TRIPLES


def is_among(rows: pa.Table, others: pa.Table, columns: Sequence[str] = tuple(TRIPLES.names)) -> Array:
    """Whether each row equals one of `others` in these columns."""
    found, keys = np.zeros(len(rows), bool), list(columns)
    if len(rows) and len(others):
        numbered = rows.select(keys).append_column("row", pa.array(np.arange(len(rows))))
        found[numbered.join(others.select(keys), keys, join_type="left semi")["row"].to_numpy()] = True
    return found
