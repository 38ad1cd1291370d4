"""The dates and numbers among a graph's ends."""

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import TRIPLES, joined
from tailrex.text.values import find_values


def with_normal_values(triples: pa.Table, entities: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Facts whose values are in normal form, as a text's are, and the entities without those values.

    An id stays an entity if the table gives it a type or another name.
    """
    is_bare = pc.equal(pc.coalesce(entities["name"], entities["id"]), entities["id"])
    for column in ("aliases", "types"):
        is_bare = pc.and_(is_bare, pc.equal(pc.list_value_length(entities[column]).fill_null(0), 0))
    ids = joined(triples["head"], triples["tail"], entities["id"]).unique()
    ids = ids.filter(pc.invert(pc.is_in(ids, joined(entities["id"].filter(pc.invert(is_bare))))))
    found = ((id, next(find_values(id), None)) for id in ids.filter(pc.match_substring_regex(ids, r"\d")).to_pylist())
    normal = {id: value[3] for id, value in found if value and value[:2] == (0, len(id))}
    written, forms = (pa.array(list(each), pa.string()) for each in (normal, normal.values()))
    head, tail = (
        pc.coalesce(forms.take(pc.index_in(triples[side], written)), triples[side]) for side in ("head", "tail")
    )
    return pa.table([head, triples["relation"], tail], schema=TRIPLES), entities.filter(~pc.field("id").isin(written))
