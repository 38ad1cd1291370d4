"""Tables of entities from several sources."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import ENTITIES, joined


def entities_of(pairs: pa.Table) -> pa.Table:
    """`ENTITIES` for each `head` and `tail` of a table, with their names if it has any."""
    ids = joined(pairs["head"], pairs["tail"])
    named = "head_name" in pairs.column_names
    names = joined(pairs["head_name"], pairs["tail_name"]) if named else pa.nulls(len(ids), pa.string())
    nothing = pa.ListArray.from_arrays(np.zeros(len(ids) + 1, np.int32), pa.array([], pa.string()))
    return pa.table([ids, names, nothing, nothing], schema=ENTITIES)


def merged_entities(*tables: pa.Table) -> pa.Table:
    """Each entity once, with the first name, aliases and types that any table has for it.

    A name that only repeats the id gives way to a real one.
    """
    rows = pa.concat_tables(tables).combine_chunks()
    ids = rows["id"].unique()

    def first(column: str, usable: pa.ChunkedArray) -> pa.ChunkedArray:
        kept = rows.select(["id", column]).filter(usable)
        return kept[column].take(pc.index_in(ids, kept["id"]))

    name = pc.coalesce(first("name", pc.not_equal(rows["name"], rows["id"])), first("name", rows["name"].is_valid()))
    lists = [
        first(column, pc.greater(pc.list_value_length(rows[column]), 0)).fill_null([])
        for column in ("aliases", "types")
    ]
    return pa.table([ids, name, *lists], schema=ENTITIES).combine_chunks()


def extended_entities(known: pa.Table, given: pa.Table) -> pa.Table:
    """`merged_entities`, where `given` comes first and yet a `known` entity keeps every name that it had."""
    merged = merged_entities(given, known)
    earlier = known.filter(pc.is_in(known["id"], given["id"].combine_chunks()))
    names = {
        row["id"]: [*([] if row["name"] in (None, row["id"]) else [row["name"]]), *row["aliases"]]
        for row in earlier.to_pylist()
    }
    # The given entities lead the merged table.
    lead = merged[: len(given["id"].unique())]
    aliases = [
        [alias for alias in dict.fromkeys([*row["aliases"], *names.get(row["id"], ())]) if alias != row["name"]]
        for row in lead.to_pylist()
    ]
    column = joined(pa.array(aliases, ENTITIES.field("aliases").type), merged["aliases"][len(lead) :])
    return merged.set_column(ENTITIES.get_field_index("aliases"), "aliases", column)
