"""What every preset must do."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

import tailrex
from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.nn import network as network_module
from tailrex.nn.committee import Committee
from tailrex.training.objectives import Step
from tailrex.training.stages import objective_for
from tests.interpreter import needs_gpu
from tests.marked import bags_of, row
from tests.tiny import BAG_PRESETS

pytestmark = pytest.mark.parametrize("name", BAG_PRESETS)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=1e-6)


def loss_of(model, data):
    network = model.network.members[0] if isinstance(model.network, Committee) else model.network
    objective = objective_for(network, data, np.random.default_rng(0)).to(data.device)
    examples = np.arange(0, len(objective.pairs), 3)
    batch = data.batch(objective.pairs[examples], *ragged.select(data.bags.offsets, objective.pairs[examples]))
    return objective.loss(network, Step(batch, examples, progress=0.9))


def test_scores_are_probabilities_and_repeat(name, trained, materials):
    model = trained(name)
    scores = model.scores(materials.valid)
    assert scores.shape == (len(materials.valid), len(model.relations))
    assert 0 <= scores.min() < scores.max() <= 1
    np.testing.assert_array_equal(model.scores(materials.valid), scores)


def test_gradients_are_finite(name, trained, materials):
    model = trained(name)
    parameters = [parameter for parameter in model.network.parameters() if parameter.requires_grad]
    gradients = torch.autograd.grad(loss_of(model, model.dataset(materials.train)), parameters, allow_unused=True)
    total = sum(gradient.to_dense().abs().sum() for gradient in gradients if gradient is not None)
    assert 0 < total < torch.inf


def test_a_score_ignores_other_pairs_row_order_and_repeats(name, trained, materials):
    model, bags = trained(name), materials.valid
    together = model.scores(bags)
    for pair in (0, 31, 59):
        rows = bags.select(np.array([pair])).to_instances()
        reordered = rows.take(np.tile(np.arange(len(rows))[::-1], 2))
        assert_close(model.scores(Bags.from_instances(reordered))[0], together[pair])


def test_reading_in_parts_equals_reading_whole(name, trained, materials, monkeypatch):
    model = trained(name)
    whole = model.scores(materials.valid)
    monkeypatch.setattr(network_module, "_TOKENS_AT_ONCE", 50)
    assert_close(model.scores(materials.valid), whole)


def test_odd_sentences_and_unseen_entities_get_finite_scores(name, trained):
    filler = "word " * 600
    sentences = ["[A]{B}", "{a} [b]", "[Leeds {United}] won", f"{filler}[Kari] in {{Oslo}}", f"[Ola] {filler}{{Oslo}}"]
    table = trained(name).predict(bags_of([*sentences, row("[ ]{ }", head="x", tail="y"), "[北京大学]位于{北京}。"]), 0)
    assert len(table) == 7 * len(trained(name).relations)
    assert np.isfinite(table["score"]).all() and np.isfinite(table["text_score"]).all()


def test_save_then_load(name, trained, materials, tmp_path):
    model = trained(name)
    model.save(tmp_path / "model")
    assert tailrex.load(tmp_path / "model").predict(materials.valid, 0).equals(model.predict(materials.valid, 0))


def test_overfits_a_few_bags(name, fit, materials):
    few = materials.train.select(np.arange(40, 72))
    slow = {"epochs": 150, "class_weight_power": 0} if name == "pa-trp-released" else {"epochs": 40}
    model = fit(name, on=replace(materials, train=few, valid=few.select(np.arange(0))), dropout=0, **slow)
    pairs, relations = few.gold(model.relations)
    assert (model.scores(few).argmax(axis=1)[pairs] == relations).mean() > 0.8


@needs_gpu
@pytest.mark.parametrize("triton", ["0", "1"])
def test_cuda_agrees_with_the_cpu(name, triton, trained, materials, tmp_path, monkeypatch):
    trained(name).save(tmp_path / "model")
    monkeypatch.setenv("TAILREX_TRITON", triton)
    found, expected = tailrex.load(tmp_path / "model", "cuda").scores(materials.valid), trained(name).scores
    np.testing.assert_allclose(found, expected(materials.valid), atol=0.02 if name == "fast-transformer" else 1e-3)


@needs_gpu
@pytest.mark.parametrize("triton", ["0", "1"])
def test_overfits_a_few_bags_on_cuda(name, triton, fit, materials, monkeypatch):
    monkeypatch.setenv("TAILREX_TRITON", triton)
    test_overfits_a_few_bags(name, partial(fit, device="cuda"), materials)
