"""Find rows, and pairs of entities, among others."""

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


def pair_keys(one: Array, other: Array) -> Array:
    """An integer for each unordered pair of entity numbers, with the lower in its upper half."""
    return np.minimum(one, other, dtype=np.int64) << 32 | np.maximum(one, other)


def joins_numbered(pairs: Array, others: Array) -> Array:
    """Whether each of [P, 2] entity numbers is one of `others`, in either direction. `splits.joins` takes ids."""
    return np.isin(pair_keys(*pairs.T), pair_keys(*others.T))
