"""The dates and numbers among a graph's ends."""

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import TRIPLES, joined
from tailrex.text.values import find_values


def normal_value(written: str) -> str | None:
    """Its normal form, if all of it is one value."""
    value = next(find_values(written), None)
    return value.normal if value and (value.start, value.end) == (0, len(written)) else None


def with_normal_values(triples: pa.Table, entities: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Facts whose values are in normal form, as a text's are, and the entities without those values.

    An id stays an entity if the table gives it a type, or a name that is not that value.
    """
    names = pc.coalesce(entities["name"], entities["id"])
    is_plain = pc.match_substring_regex(names, r"\d")
    for column in ("aliases", "types"):
        is_plain = pc.and_(is_plain, pc.equal(pc.list_value_length(entities[column]).fill_null(0), 0))
    unlisted = joined(triples["head"], triples["tail"]).unique()
    unlisted = unlisted.filter(pc.invert(pc.is_in(unlisted, joined(entities["id"]))))
    unlisted = unlisted.filter(pc.match_substring_regex(unlisted, r"\d"))
    ids, called = (joined(column.filter(is_plain), unlisted).to_pylist() for column in (entities["id"], names))
    normal = {
        id: form for id, name in zip(ids, called, strict=True) if (form := normal_value(name)) and id in (name, form)
    }
    written, forms = (pa.array(list(each), pa.string()) for each in (normal, normal.values()))
    head, tail = (
        pc.coalesce(forms.take(pc.index_in(triples[side], written)), triples[side]) for side in ("head", "tail")
    )
    return pa.table([head, triples["relation"], tail], schema=TRIPLES), entities.filter(~pc.field("id").isin(written))
