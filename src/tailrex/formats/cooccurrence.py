"""Counts of the sentences that mention two entities."""

import csv
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import COOCCURRENCE, PathArg
from tailrex.formats.choosing import HEAD, TAIL, settle_ends
from tailrex.formats.clean import read_clean
from tailrex.formats.columns import Layout, read_columns
from tailrex.formats.grids import NO_BREAK
from tailrex.formats.output import new_stream
from tailrex.formats.source import Source

COLUMNS = Layout(
    {"head": HEAD, "tail": TAIL, "count": "count weight sentences frequency freq n"},
    required=tuple(COOCCURRENCE.names),
    bare=tuple(COOCCURRENCE.names),
    rules=(settle_ends,),
    option="--cooccurrence",
)


def read_cooccurrence(path: PathArg) -> pa.Table:
    """`COOCCURRENCE`, with the counts of reversed or repeated pairs summed."""
    source = Source(path)
    rows = read_clean(source, COLUMNS)
    if rows is None or len(_not_whole(rows)):  # only the general reader knows the lines
        rows = read_columns(source, COLUMNS)
        if len(bad := _not_whole(rows)):
            cause = f"the count {bad['count'][0].as_py()!r} is not a whole number"
            raise source.error(cause, "Write it in digits alone, without separators.", bad["at"][0].as_py())
    source.report()
    ends = [pc.replace_substring(rows[side], NO_BREAK, " ") for side in ("head", "tail")]
    counts = pc.round(rows["count"].cast(pa.float64())).cast(pa.int64())
    pairs = pa.table([pc.min_element_wise(*ends), pc.max_element_wise(*ends), counts], schema=COOCCURRENCE)
    summed = pairs.group_by(["head", "tail"], use_threads=False).aggregate([("count", "sum")])
    return summed.rename_columns(COOCCURRENCE.names)


def _not_whole(rows: pa.Table) -> pa.Table:
    # "1.200" is refused: it could be either number.
    whole = r"^([0-9]{1,12}(\.0{1,2})?|[0-9](\.[0-9]+)?[eE]\+?0?[0-9])$"
    return rows.filter(pc.invert(pc.match_substring_regex(rows["count"], whole)))


def write_cooccurrence(counts: pa.Table | Iterable[pa.Table], path: PathArg) -> None:
    """Write a table, whole or in parts, as a TSV file that is compressed if its name says so."""
    with new_stream(path) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(COOCCURRENCE.names)
        for table in [counts] if isinstance(counts, pa.Table) else counts:
            for batch in table.select(COOCCURRENCE.names).to_batches(1 << 16):
                writer.writerows(zip(*batch.to_pydict().values(), strict=True))
