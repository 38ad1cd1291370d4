from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

from tailrex import InputError
from tailrex.data.ragged import cut, offsets_of
from tailrex.data.tables import RELATIONS
from tailrex.training import loop
from tailrex.training.objectives import CrossEntropy
from tests.marked import bags_of, row


@pytest.mark.parametrize("name", ["fast", "pa-trp", "lekan"])
def test_the_seed_decides_the_model(name, fit, materials):
    uncached = replace(materials, cache=None)
    first, again, other = (fit(name, on=uncached, seed=seed).scores(materials.valid) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.allclose(first, other)


@pytest.mark.parametrize(("epochs", "expected"), [(None, 4), (7, 7)])
def test_training_stops_early_unless_told_and_keeps_the_best_epoch(epochs, expected, fit, materials):
    model, states = fit("pcnn-att", patience=2, min_steps=0), []
    data, figures = model.dataset(materials.train), iter([0.1, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0])

    def validate(network):
        states.append(network.encoder.window.weight.clone())
        return next(figures)

    history = loop.fit(loop.Course(model.network, CrossEntropy(data), data, np.random.default_rng(0), validate, epochs))
    assert len(history) == expected
    assert model.network.encoder.window.weight.equal(states[1]) and not states[1].equal(states[-1])


def test_batches_are_bounded_by_tokens_and_by_bags():
    parts = cut(offsets_of(np.array([4, 4, 30, 1, 1, 1, 1])), most=10, most_rows=3)
    assert [(part.start, part.stop) for part in parts] == [(0, 2), (2, 3), (3, 6), (6, 7)]


def test_a_huge_bag_is_sampled_in_training_and_read_whole_in_scoring(fit, materials):
    bags = bags_of([*(row(f"[A] saw {{B}} {n} times", "r") for n in range(50_000)), "[C] and {D}"])
    model = fit("pcnn-one", on=type(materials)(bags, bags.select(np.arange(0))), bag_sentences=8, word_budget=1)
    assert model.record["epochs"][0]["sentences"] == 9
    assert [len(batch.sentences) for batch in model.dataset(bags).scoring_batches()] == [1, 50_000]
    assert np.isfinite(model.scores(bags)).all()


def test_a_loss_that_blows_up_stops_training(fit):
    with pytest.raises(InputError, match="no longer finite"):
        fit("pcnn-att", optimizer="sgd", learning_rate=1e30)


def test_a_listed_relation_without_facts_gets_a_low_finite_score_and_a_warning(fit, materials, caplog):
    extra = pa.Table.from_pylist([{"id": "/people/person/unheard_of"}], RELATIONS)
    for name in ("fast", "pa-trp", "lekan"):
        model = fit(name, epochs=8, on=replace(materials, relations=pa.concat_tables([materials.relations, extra])))
        assert 0 < model.scores(materials.valid)[:, model.relations.index("/people/person/unheard_of")].max() < 0.1
    assert "without a training fact, which will score low" in caplog.text


def test_flat_names_get_an_induced_tree(fit, materials):
    names = ["born_in", "born_on", "works_for", "works_at"]
    bags = bags_of([row(f"[A{n}] {name} {{B{n}}}", name) for n, name in enumerate(names * 3)])
    model = fit("lekan", on=type(materials)(bags, bags.select(np.arange(0))), aggregate_below=0, kg_queries=False)
    top = {path[-1]: path[0] for path in model.knowledge.tree.paths}
    assert top["born_in"] == top["born_on"] != top["works_for"] == top["works_at"]


def test_files_of_vectors_replace_skip_gram_and_transe(fit, materials, tmp_path):
    relation = max(materials.train.support, key=materials.train.support.get)
    (tmp_path / "words.txt").write_text("Born 9 0 0\nin 0 1 0\nunused 1 1 1\n")
    (tmp_path / "relations.txt").write_text(f"{relation} 1 2 3 4 5\n")
    given = replace(materials, word_vectors=tmp_path / "words.txt", relation_vectors=tmp_path / "relations.txt")
    model = fit("lekan", on=given, learning_rate=1e-9)
    row_of = dict(
        zip(model.knowledge.vocabulary.words[::-1], model.network.encoder.tokens.words.weight.flip(0), strict=False)
    )
    assert torch.allclose(
        torch.cosine_similarity(row_of["born"] - row_of["in"], torch.tensor([9.0, -1, 0]), 0), torch.ones(())
    )
    assert model.knowledge.arrays["relation_vectors"][model.knowledge.relations.index(relation)].tolist() == [
        1,
        2,
        3,
        4,
        5,
    ]
