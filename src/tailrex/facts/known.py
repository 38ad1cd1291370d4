"""Sets of facts that are quick to ask, however large."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.ragged import Array
from tailrex.data.tables import TRIPLES, bytes_of, codes, joined, positions
from tailrex.embeddings.vocabulary import Index
from tailrex.readers.protocol import STATED


@dataclass(frozen=True)
class FactSet:
    ids: pa.Array
    relations: pa.Array
    facts: Array
    """[F, 3]: the head, relation and tail, as rows of the two above."""

    @classmethod
    def of(cls, *tables: pa.Table) -> "FactSet":
        rows = pa.concat_tables([TRIPLES.empty_table(), *(table.select(TRIPLES.names) for table in tables)])
        ends, ids = codes(pa.chunked_array([*rows["head"].chunks, *rows["tail"].chunks], pa.string()))
        (head, tail), (relation, relations) = ends.reshape(2, -1), codes(rows["relation"])
        return cls(ids, relations, np.stack([head, relation, tail], axis=1).astype(np.int32))

    def __len__(self) -> int:
        return len(self.facts)

    def triples(self) -> pa.Table:
        head, relation, tail = self.facts.T
        return pa.table([self.ids.take(head), self.relations.take(relation), self.ids.take(tail)], schema=TRIPLES)

    def rows_of(self, ids: pa.Array | pa.ChunkedArray) -> Array:
        """The row of each among `ids`, or -1."""
        return self._index.numbers(*bytes_of(joined(ids))) - 1

    def holds(self, rows: pa.Table, symmetric: Collection[str] = ()) -> Array:
        """For each row's triple. Those of a `symmetric` relation may stand either way round."""
        if not len(self) or not len(rows):
            return np.zeros(len(rows), bool)
        head, tail = self.rows_of(rows["head"]), self.rows_of(rows["tail"])
        relation = positions(rows["relation"], self.relations)
        either_way = np.asarray(pc.is_in(rows["relation"], pa.array(list(symmetric), pa.string())))
        return self._holds(head, relation, tail) | either_way & self._holds(tail, relation, head)

    def _holds(self, *columns: Array) -> Array:
        keys = self._key(*columns)
        return self._keys[np.searchsorted(self._keys, keys)] == keys

    def _key(self, *columns: Array) -> Array:
        shape = len(self.ids) + 1, len(self.relations) + 1, len(self.ids) + 1
        return np.asarray(np.ravel_multi_index([column + 1 for column in columns], shape))

    @cached_property
    def _index(self) -> Index:
        return Index(self.ids)

    @cached_property
    def _keys(self) -> Array:
        return np.append(np.sort(self._key(*self.facts.T)), np.iinfo(np.int64).max)


def mark_known(facts: pa.Table, is_known: Array) -> pa.Table:
    """With a column `known`. The graph's own facts stay only where the text states them."""
    marked = facts.append_column("known", pa.array(is_known))
    return marked.filter(~pc.field("known") | (pc.field("text_score") >= STATED))
