"""A quick way for the rows of one pair, given as Python objects, that need none of the general reader's care."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.data.bags import NO_FACTS, Bags
from tailrex.data.ragged import Array
from tailrex.data.tables import PAIRS, encoded
from tailrex.formats.recognition import FRAME, frame_rows
from tailrex.formats.rows import Mention, Row
from tailrex.formats.source import Source
from tailrex.formats.spans import Marked

_MOST_ROWS = 64
_STRING, _TEXT = pa.string(), pa.large_string()


class OneBag(Bags):
    """It builds its tables only on demand, since that takes longer than a small network does."""

    _rows: list[Row]
    _pair: tuple[Any, ...]
    """The values of `PAIRS`."""

    def __new__(cls, *fields: Any, **named: Any) -> Any:
        """A changed copy, as `dataclasses.replace` makes, is plain `Bags`."""
        return Bags(*fields, **named) if fields or named else super().__new__(cls)

    @classmethod
    def of(cls, rows: list[Row], pair: tuple[Any, ...]) -> "OneBag":
        bag = cls.__new__(cls)
        vars(bag).update(
            _rows=rows,
            _pair=pair,
            offsets=np.array([0, len(rows)]),
            sentence=np.arange(len(rows)),
            spans=np.array([row.head.span + row.tail.span for row in rows], np.int32),
            facts=NO_FACTS,
        )
        return bag

    @cached_property
    def pairs(self) -> pa.Table:
        return pa.table([[value] for value in self._pair], schema=PAIRS)

    @cached_property
    def texts(self) -> pa.LargeStringArray:
        return pa.array([row.text for row in self._rows], _TEXT)

    @cached_property
    def documents(self) -> pa.StringArray:
        return pa.array([row.document for row in self._rows], _STRING)

    def __len__(self) -> int:
        return 1

    def compact(self) -> Bags:
        return self

    def text_bytes(self) -> tuple[Array, Array]:
        return encoded([row.text for row in self._rows])

    def id_bytes(self) -> tuple[Array, Array]:
        return encoded(self._pair[:2])

    def given_types(self) -> pa.ListArray | None:
        return pa.array(self._pair[4:], PAIRS.field("head_types").type) if any(self._pair[4:]) else None

    def ids_and_names(self, pairs: Array) -> list[pa.Array]:
        size, (head, tail, head_name, tail_name) = len(pairs), self._pair[:4]
        cells = pa.array([head] * size + [tail] * size + [head_name] * size + [tail_name] * size, _STRING)
        return [cells.slice(column * size, size) for column in range(4)]


def read_one_bag(records: list[Any]) -> OneBag | None:
    """What `read_bags` would give without labels, or None if it has anything to merge, count or say.

    A record that cannot be read raises the same error here.
    """
    if len(records) > _MOST_ROWS:
        return None
    source, pair = Source(FRAME), None
    rows: dict[str, Row] = {}
    for at, row in frame_rows(source, records)[1]:
        text, head, tail = row[:3]
        head_name, tail_name = _plain_name(at, text, head), _plain_name(at, text, tail)
        if not (head_name and tail_name and row.syntax is None) or text in rows:
            return None
        own = head.id or head_name, tail.id or tail_name, head_name, tail_name, head.types, tail.types
        pair = pair or own
        if own[:2] != pair[:2] or own[4:] != pair[4:]:
            return None
        rows[text] = row
    return None if pair is None or source.notes else OneBag.of(list(rows.values()), pair)


def _plain_name(at: int, text: str, mention: Mention) -> str | None:
    """Its name, unless its span is in doubt."""
    start, end = mention.span
    name = mention.name or text[start:end]
    if not 0 <= start < end <= len(text) or (name != text[start:end] and Marked(at, name, text, start, end).differs()):
        return None
    return name
