from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
import pytest
from sklearn.metrics import roc_auc_score

import tailrex
from tailrex.formats.labelled import read_bags

BORN = "/people/person/place_of_birth"


@pytest.fixture(scope="module")
def splits(aligned):
    return read_bags(aligned / "train.jsonl"), read_bags(aligned / "test.jsonl")


@pytest.fixture(scope="module")
def model(fit, materials, splits):
    """One that never heard of a place of birth."""
    train, valid = (
        replace(bags, facts=bags.facts.filter(pc.field("relation") != BORN)) for bags in (splits[0], materials.valid)
    )
    relations, triples = (
        materials.relations.filter(pc.field("id") != BORN),
        materials.triples.filter(pc.field("relation") != BORN),
    )
    return fit(
        "fast", 2, replace(materials, train=train, valid=valid, relations=relations, triples=triples), batch_bags=64
    )


def holding(bags):
    return bags.facts.filter(pc.field("relation") == BORN)["pair"].to_numpy()


def test_five_examples_teach_a_relation_and_change_no_other(model, splits, tmp_path):
    train, test = splits
    examples = train.select(holding(train)[:5])
    model.add_relation(BORN, examples=examples).add_relation("lives", "a place").save(tmp_path / "model")
    widened = tailrex.load(tmp_path / "model")
    assert widened.relations == [*model.relations, BORN, "lives"]
    scores = widened.scores(test)
    assert roc_auc_score(np.isin(np.arange(len(test)), holding(test)), scores[:, -2]) > 0.85
    np.testing.assert_allclose(scores[:, :-2], model.scores(test), atol=1e-6)
    assert (
        BORN
        in widened.new_facts(test, min_score=0).suggested["relation"].to_pylist()
        + widened.predict(test, 1)["relation"].to_pylist()
    )
    assert widened.knowledge.is_known(examples.triples().filter(pc.field("relation") == BORN)).all()


def test_a_description_alone_follows_the_relation_that_it_resembles(demo, splits):
    model = demo.result.model
    scores = model.add_relation("native_of", model.knowledge.descriptions[BORN]).scores(splits[1])
    assert roc_auc_score(np.isin(np.arange(len(scores)), holding(splits[1])), scores[:, -1]) > 0.95


def test_the_command_finds_a_graphs_pairs_in_a_corpus(model, world, cli, tmp_path):
    model.save(tmp_path / "model")
    arguments = "add-relation", tmp_path / "model", BORN, "--kg", world.kg, "--out", tmp_path / "model"
    assert "--kg with --corpus" in cli(*arguments).error
    assert cli(*arguments, "--corpus", world.corpus).error is None
    assert "already has" in cli(*arguments, "--corpus", world.corpus).error
    assert f"\n{BORN} (added)\n" in cli("similar", tmp_path / "model", "--tree").out
    found = tailrex.extract(tmp_path / "model", world.corpus).supported
    assert BORN in found["relation"].to_pylist()


def test_what_cannot_be_added_is_refused(model, trained):
    for subject, name, cause in (
        (model, "零", "no word"),
        (model, " ", "no name"),
        (trained("pcnn-att"), "x", "cannot take"),
    ):
        with pytest.raises(tailrex.InputError, match=cause):
            subject.add_relation(name)
