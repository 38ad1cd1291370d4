import numpy as np
import pytest

from tailrex.data.bags import Bags
from tailrex.data.splits import joins, split_by_pair
from tests.marked import bags_of, row


def test_a_bag_holds_a_sentence_once_with_all_its_labels():
    bags = bags_of(
        [row("[A] x {B}", "r"), row("[C] y {D}"), row("[A] x {B}", "r"), row("[A] x {B}", "s"), row("[A] z {B}")]
    )
    assert bags.sizes.tolist() == [2, 1]
    assert bags.support == {"r": 2, "s": 1}
    assert bags.triples().to_pydict() == {"head": ["A", "A"], "relation": ["r", "s"], "tail": ["B", "B"]}


@pytest.mark.parametrize("step", [1, -1])
def test_the_closest_marking_stands_in_any_order(step):
    assert bags_of(["{B} and [A] B", "B and [A] {B}"][::step]).spans.tolist() == [[6, 7, 8, 9]]


def test_selection_and_rows_round_trip():
    bags = bags_of([row("[A] x {B}", "r"), row("[C] y {D}"), row("[E] z {F}", "s"), row("[E] w {F}", "s")])
    again = Bags.from_instances(bags.select(np.array([2, 1])).to_instances())
    assert again.texts.to_pylist() == ["E z F", "E w F", "C y D"]
    assert again.facts.to_pylist() == [{"pair": 0, "relation": "s", "rows": 2}]


def test_splits_share_no_pair_and_train_on_every_relation():
    relation = [f"rare{n}" if n < 30 else "common" if n < 130 else "NA" for n in range(400)]
    rows = [row(f"[A{n}] {{B{n}}}", name) for n, name in enumerate(relation)] + [f"{{A{n}}} [B{n}]" for n in range(400)]
    train, valid, test = split_by_pair(bags_of(rows), [0.1, 0.2], seed=3)
    assert len(train) + len(valid) + len(test) == 800 and len(train.support) == 31
    assert not any(joins(a.pairs, b.pairs).any() for a, b in ((train, valid), (train, test), (valid, test)))
    assert abs(valid.support["common"] - 10) <= 2 and abs(test.support["common"] - 20) <= 2


@pytest.mark.parametrize("step", [1, -1])
def test_a_pair_has_the_types_of_all_its_rows(step):
    rows = [row("[A] x {B}") | {"head_types": ["b"]}, row("[A] y {B}") | {"head_types": ["a"], "tail_types": ["c"]}]
    assert bags_of(rows[::step]).pairs.select(["head_types", "tail_types"]).to_pylist() == [
        {"head_types": ["a", "b"], "tail_types": ["c"]}
    ]


def test_bags_end_to_end_keep_their_facts_and_merge_nothing():
    first, second = bags_of([row("[A] x {B}", "r"), row("[C] y {D}")]), bags_of([row("[A] x {B}", "s")])
    parts = [first, first.select(np.zeros(0, int)), second]
    rows = [each for part in parts for each in part.to_instances().to_pylist()]
    assert Bags.end_to_end(parts).to_instances().to_pylist() == rows


def test_a_reverse_swaps_the_entities_and_their_spans():
    both = bags_of([row("[A] x {B}", "r")]).both_ways().to_instances()
    assert both.select(["head", "tail_name", "head_start", "relation"]).to_pylist() == [
        {"head": "A", "tail_name": "B", "head_start": 0, "relation": "r"},
        {"head": "B", "tail_name": "A", "head_start": 4, "relation": "NA"},
    ]
