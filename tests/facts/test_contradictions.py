from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

from tailrex.data.tables import TRIPLES
from tailrex.facts.contradictions import MIN_ENTITIES, MIN_SHARE, contradictions


def triples(rows):
    return pa.Table.from_pylist([dict(zip(TRIPLES.names, row, strict=True)) for row in rows], TRIPLES)


@pytest.mark.parametrize(("side", "order"), [("tail", 1), ("head", -1)])
def test_agrees_with_a_plain_count(side, order):
    rng = np.random.default_rng(0)

    def drawn(relation, count, values=4):
        return [(f"e{rng.integers(40)}", relation, f"e{rng.integers(values)}") for _ in range(count)]

    single = [(f"e{n}", "born_in", f"e{n % 4}") for n in range(30)]
    known = [*single, *single[:9], ("e0", "born_in", "e1"), *drawn("likes", 90), *drawn("seldom", 5)]
    facts = [row for name in ("born_in", "likes", "seldom", "unknown") for row in drawn(name, 200)]
    values = defaultdict(lambda: defaultdict(set))
    for subject, relation, value in known:
        values[relation][subject].add(value)

    found = contradictions(*(triples([row[::order] for row in rows]) for rows in (facts, known)))[side].to_pylist()
    for (subject, relation, value), rival in zip(facts, found, strict=True):
        sizes, others = [len(each) for each in values[relation].values()], values[relation].get(subject, ())
        functional = len(sizes) >= MIN_ENTITIES and sizes.count(1) / len(sizes) >= MIN_SHARE
        assert bool(rival) == bool(functional and others and value not in others)
        if rival:
            assert rival["id"] in others
            assert (rival["count"], rival["share"]) == (len(others), 29 / 30)
    assert {rival["count"] for rival in found if rival} == {1, 2}


def test_either_table_may_be_empty():
    one = triples([("a", "r", "b")])
    assert contradictions(one, triples([]))["tail"].to_pylist() == [None]
    assert contradictions(triples([]), one)["head"].to_pylist() == []
