"""Labelled sentences in any of the known formats."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.bags import Bags
from tailrex.data.tables import INSTANCES, NA, PathArg
from tailrex.formats import opennre, recognition, spans
from tailrex.formats.labels import negative_labels
from tailrex.formats.one_bag import read_one_bag
from tailrex.formats.output import new_stream
from tailrex.formats.source import Source
from tailrex.progress import log
from tailrex.storage import new_file
from tailrex.urls import locate

_MANY_ROWS = 2**16
_BLANK, _NULL = pa.scalar(""), pa.scalar(None, pa.string())  # converted once, as that takes longer than a small table


class Labelled(NamedTuple):
    table: pa.Table
    """`PLACED`."""
    format: str
    source: Source
    misaligned: list[spans.Marked]

    def require_aligned(self) -> None:
        """Stop if the spans were counted in another way. Warn of names that only differ."""
        spans.refuse_other_convention(self.source, self.table, self.misaligned)
        for first in self.misaligned[:1]:
            message = "%s: names that differ from the text they mark: %d (first at %s %d: %s)"
            log.warning(message, self.source.path, len(self.misaligned), self.source.unit, first.at, first)


def read_instances(source: Any, *, labels: bool = True) -> pa.Table:
    """`INSTANCES` from a path or a data frame. With `labels` every row needs one; without, all are ignored."""
    labelled = read_labelled(source)
    labelled.require_aligned()
    table = labelled.table
    if not labels:
        table = _replace(table, "relation", pa.nulls(len(table), pa.string()))
    elif table["relation"].null_count:
        at = table["at"].filter(table["relation"].is_null())[0].as_py()
        raise labelled.source.error("this row has no relation", f"Label it, with {NA} if the two have none.", at)
    return table.select(INSTANCES.names)


def read_bags(source: Any, *, labels: bool = True, keep_repeats: bool = False) -> Bags:
    """From whatever `read_instances` takes. `Bags` are returned as they are."""
    if isinstance(source, Bags):
        return source
    if isinstance(source, list) and not labels and (bag := read_one_bag(source)):
        return bag
    table = read_instances(source, labels=labels)
    if len(table) < _MANY_ROWS:
        return Bags.from_instances(table, keep_repeats)
    # Arrow keeps what it frees, where NumPy and PyTorch cannot use it.
    pa.default_memory_pool().release_unused()
    bags = Bags.from_instances(table, keep_repeats)
    del table
    pa.default_memory_pool().release_unused()
    return bags


def read_labelled(given: Any) -> Labelled:
    """The rows as they are, with what is doubtful about them."""
    if isinstance(given, str | os.PathLike):
        name, table = recognition.read_file(source := Source(given))
    else:
        name, table = recognition.read_frame(source := Source(recognition.FRAME), given)
    source.report()
    if not len(table) and (skipped := [what for what in source.notes if "lacks" in what]):
        raise source.error(f"no row is left ({skipped[0]})", "Check the order of the columns and the names' spelling.")
    table, misaligned = spans.with_names(source, table)
    for side in spans.SIDES:
        table = _replace(table, side, pc.coalesce(_blank_to_null(table[side]), table[f"{side}_name"]))
    relation = _blank_to_null(pc.utf8_trim_whitespace(table["relation"]))
    if negative := [label for label in negative_labels(relation.unique().drop_null().to_pylist()) if label != NA]:
        log.info("%s: took %s to mean no relation", source.path, ", ".join(map(repr, negative)))
        relation = pc.if_else(pc.is_in(relation, pa.array(negative)), NA, relation)
    return Labelled(_replace(table, "relation", relation), name, source, misaligned)


def write_instances(rows: pa.Table | Iterable[pa.Table], path: PathArg) -> None:
    """Write `INSTANCES`, whole or in parts, as Parquet if the name ends so, and otherwise as OpenNRE JSON lines."""
    tables = (table.select(INSTANCES.names) for table in ([rows] if isinstance(rows, pa.Table) else rows))
    if locate(path).name.lower().endswith(".parquet"):
        import pyarrow.parquet as pq

        with new_file(path) as scratch, pq.ParquetWriter(scratch, INSTANCES, compression="zstd") as writer:
            for table in tables:
                writer.write(table.cast(INSTANCES))
    else:
        with new_stream(path) as stream:
            for batch in (batch for table in tables for batch in table.to_batches(1 << 13)):
                stream.writelines(opennre.json_lines(batch))


def _blank_to_null(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(column, _BLANK), _NULL, column)


def _replace(table: pa.Table, name: str, column: Any) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)
