"""No label reaches a side input that it should not."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pytest
import torch

from tailrex import systems
from tailrex.data.splits import joins
from tailrex.data.tables import TRIPLES
from tailrex.nn.operations import Plain
from tailrex.progress import Stopwatch
from tailrex.systems.assembly import build_network
from tailrex.training.dataset import Dataset
from tailrex.training.preparation import prepare
from tests.tiny import TINY

CLUES = ["types", "entities", "prototypes", "frequencies", "profiles", "paths", "transe", "peers"]


def prepared(materials, name, **settings):
    preset = systems.resolve(name, TINY | settings)
    return prepare(materials, preset, 0, Stopwatch())[0], preset


def with_triples(materials, triples):
    """Sorted by relation, so that relations are numbered alike whatever is left out."""
    return replace(materials, triples=triples.sort_by("relation"))


@pytest.mark.parametrize("name", ["fast", "pa-trp", "lekan"])
def test_held_out_facts_reach_no_side_input(name, materials):
    held_out = joins(materials.triples, materials.valid.pairs)
    assert held_out.sum() > 10
    with_them, without = (
        prepared(with_triples(materials, materials.triples.filter(kept)), name)[0].arrays
        for kept in (held_out | True, ~held_out)
    )
    for array in set(with_them) - {"known"}:
        np.testing.assert_array_equal(with_them[array], without[array], err_msg=array)


@pytest.fixture(scope="module")
def features(materials):
    """Every clue of one training pair: as it is, with its label erased everywhere, and with other labels erased."""
    train, results = materials.train, []
    head, relation, tail = (column.to_pylist() for column in materials.triples.columns)
    middle = [f"middle {index}" for index in range(len(head))]  # a path beside every fact gives rules to mine
    detours = [head + middle, [f"{name} {step}" for step in (1, 2) for name in relation], middle + tail]
    materials = replace(materials, triples=pa.concat_tables([materials.triples, pa.table(detours, schema=TRIPLES)]))
    pair = train.select(np.array([0]))
    for erased in ([], [0], range(1, 40)):
        facts = train.facts.filter(~np.isin(train.facts["pair"], erased))
        gone = pa.concat_tables([train.pairs.take(np.array(erased, int)), materials.valid.pairs])
        triples = materials.triples.filter(~joins(materials.triples, gone))
        triples = triples.filter(np.arange(len(triples)) % 5 > 0) if len(erased) > 1 else triples
        knowledge, preset = prepared(
            with_triples(replace(materials, train=replace(train, facts=facts)), triples), "fast", clues=CLUES
        )
        torch.manual_seed(0)
        clues = build_network(preset, knowledge).members[0].readout.clues
        batch = next(Dataset(pair, knowledge, preset, torch.device("cpu")).scoring_batches())
        results.append({name: torch.cat([*chain(*clue(Plain(batch)))], 1) for name, clue in clues.items()})
    return results


@pytest.mark.parametrize("clue", CLUES)
def test_a_pairs_own_label_does_not_reach_its_features(clue, features):
    assert features[0][clue].equal(features[1][clue])


@pytest.mark.parametrize("clue", ["prototypes", "profiles", "paths", "transe"])
def test_other_labels_do(clue, features):
    assert not features[0][clue].equal(features[2][clue])


def test_text_scores_ignore_who_the_pair_is(trained, materials):
    bags = materials.valid
    nobody = pa.array([f"unknown {index}" for index in range(len(bags))])
    strangers = replace(
        bags, pairs=bags.pairs.set_column(0, "head", nobody).set_column(4, "head_types", bags.pairs["tail_types"])
    )
    tables = [trained("fast").predict(data, 0) for data in (bags, strangers)]
    by_relation = [np.sort(table["text_score"].to_numpy().reshape(len(bags), -1)) for table in tables]
    np.testing.assert_array_equal(*by_relation)
    assert not tables[0]["score"].equals(tables[1]["score"])
