"""New facts that give a second value where the graph nearly always has one, such as a second birthplace."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.ragged import Array
from tailrex.data.tables import joined, positions

MIN_ENTITIES = 10
MIN_SHARE = 0.9
"""A relation is taken as functional if this share of its heads, of at least `MIN_ENTITIES`, has a single tail."""


def contradictions(facts: pa.Table, known: pa.Table) -> dict[str, pa.StructArray]:
    """For each fact, the other `tail` that `known` has for its head, and the other `head` that it has for its tail.

    Each is null, or holds the `id` of one known value, their `count`, and the `share` of the relation's entities
    that have a single value.
    """
    names = facts["relation"].unique()
    known = known.filter(pc.is_in(known["relation"], names))
    # Both tables are numbered at once, since hashing the ids is most of the work.
    ends = [table[side].cast(pa.large_string()) for side in ("head", "tail") for table in (facts, known)]
    coded = joined(*ends).dictionary_encode()
    head, tail = coded.indices.to_numpy().reshape(2, -1)
    relation = np.concatenate([positions(table["relation"], names) for table in (facts, known)])
    shape = max(len(names), 1), max(len(coded.dictionary), 1), max(len(coded.dictionary), 1)
    found = {}
    for side, triples in (("tail", (relation, head, tail)), ("head", (relation, tail, head))):
        new, old = np.split(np.ravel_multi_index(triples, shape), [len(facts)])
        found[side] = _rivals(new, old, coded.dictionary.cast(pa.string()), shape[0])
    return found


def _rivals(new: Array, known: Array, ids: pa.Array, relations: int) -> pa.StructArray:
    """A triple is one number, whose digits in base `len(ids)` are its relation, its subject and its value."""
    base = max(len(ids), 1)
    known = np.sort(known)
    known = known[np.diff(known, prepend=-1) > 0]
    subjects = known // base
    starts = np.flatnonzero(np.diff(subjects, prepend=-1))
    owner = subjects[starts] // base
    entities = np.bincount(owner, minlength=relations)
    share = np.bincount(owner, np.diff(starts, append=len(known)) == 1, relations) / np.maximum(entities, 1)
    functional = (entities >= MIN_ENTITIES) & (share >= MIN_SHARE)

    relation, first = new // base // base, np.searchsorted(subjects, new // base)
    count = np.searchsorted(subjects, new // base, "right") - first
    padded = np.append(known, -1)
    clear = ~functional[relation] | (count == 0) | (padded[np.searchsorted(known, new)] == new)
    fields = {
        "id": ids.take(pa.array(padded[first] % base, mask=clear)),
        "count": pa.array(count, mask=clear),
        "share": pa.array(share[relation], mask=clear),
    }
    return pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=pa.array(clear))
