"""The readouts on the CPU's kernels against the same code in plain PyTorch."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from tailrex.data import ragged
from tailrex.kernels import dense
from tailrex.kernels.transpose import transposed
from tailrex.nn.dropout import Dropout
from tailrex.nn.joint import JointReadout
from tailrex.nn.on_host import OnHost
from tailrex.nn.operations import Layer, Plain, SharedNetwork
from tailrex.nn.pooling import dots, weighted_sums
from tailrex.training.objectives import CrossEntropy, MultiLabel, Step
from tailrex.training.steps import Stepper, plan_epoch
from tailrex.training.taped import TapedStepper, can_tape

WIDTHS = [1, 5, 64, 65, 203]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module", params=[[0, 59, 7, 30, 31, 32, 1], [59]], ids=["bags", "one sentence"])
def batch(request, trained, materials):
    data, pairs = trained("pcnn-att").dataset(materials.valid), np.array(request.param)
    return data.batch(pairs, *ragged.select(data.bags.offsets, pairs))


def learned(*shape):
    """Half of it is zeros, as after a ReLU."""
    return (torch.randn(shape) * (torch.rand(shape) > 0.5)).requires_grad_()


def fed(on, *tensors):
    return [each.numpy() for each in tensors] if isinstance(on, OnHost) else tensors


def assert_agree(batch, compute, *inputs):
    found = []
    for kind in (OnHost, Plain):
        torch.manual_seed(1)
        (result,) = (on := kind(batch)).tensors(compute(on))
        found.append([result, *torch.autograd.grad(result, inputs, torch.randn(result.shape))])
    torch.testing.assert_close(*found, atol=2e-4, rtol=2e-4)


@pytest.mark.parametrize(
    ("rows", "depth", "width"), [(1, 1, 1), (3, 64, 128), (9, 65, 129), (257, 130, 63), (600, 7, 300), (2, 700, 5)]
)
@pytest.mark.parametrize("live", [0, 0.1, 1])
def test_products_equal_numpys_and_a_row_does_not_depend_on_the_others(rows, depth, width, live):
    rng = np.random.default_rng(0)
    left = rng.standard_normal((rows, depth), np.float32) * (rng.random((rows, depth)) < live)
    right, other = rng.standard_normal((depth, width), np.float32), rng.standard_normal((rows, width), np.float32)
    whole, first = dense.affine(left, right, 0, other[0], -1.0), width // 3
    np.testing.assert_allclose(whole, np.maximum(left @ right + other[0], -1), atol=2e-4)
    np.testing.assert_array_equal(dense.affine(left[-1:], right, first, other[0, first:], -1.0), whole[-1:, first:])
    np.testing.assert_array_equal(transposed(left), left.T)
    for gradient, inputs, weight in ((left, other, right), (other, left, transposed(right))):
        found = dense.layer_gradients(gradient, inputs, weight, np.array([[0, inputs.shape[1]]]))
        for own, expected in zip(found, (gradient.T @ inputs, gradient.sum(0)[None], gradient @ weight), strict=True):
            np.testing.assert_allclose(own, expected, atol=2e-4)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("relu", [False, True])
def test_layers_agree(batch, width, relu):
    rows, dropout = len(batch.sentences), Dropout(0.3)
    first, fixed, last = learned(rows, 70), torch.randn(rows, 3), learned(rows, width)
    weight, bias, column = learned(width, 73 + width), torch.randn(width, requires_grad=True), torch.randn(rows, 1)

    def compute(on):
        parts = on.dropped(on.given(first), dropout), on.joined([on.given(fixed), on.given(last)])
        outputs = on.add(on.linear(parts, Layer(weight, bias), relu), on.given(column))
        return on.add(on.mean(outputs), on.max(on.add(outputs, on.given(last))), 0.3, relu)

    assert_agree(batch, compute, first, last, weight, bias)


@pytest.mark.parametrize("count", [1, 3])
def test_weighted_sums_agree(batch, count):
    parts, weights = [learned(len(batch), 70) for _ in range(count)], torch.randn(count, requires_grad=True)
    assert_agree(batch, lambda on: on.weighted([on.given(part) for part in parts], weights), weights, *parts)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("levels", [1, 3])
def test_attention_agrees_with_that_in_another_type(batch, width, levels):
    inputs, found = (learned(len(batch), levels, width), learned(len(batch.sentences), width)), []
    for kind in (torch.float32, torch.float64):
        queries, vectors = (each.to(kind) for each in inputs)
        assert batch.suits_kernels(vectors) == (kind == torch.float32)
        pooled = weighted_sums(batch.softmax(dots(queries, vectors, batch)[:, :, None])[:, :, 0], vectors, batch)
        found.append([pooled.float(), *torch.autograd.grad(pooled.sin().sum(), inputs)])
    torch.testing.assert_close(*found, atol=2e-4, rtol=2e-4)


@pytest.mark.parametrize("name", ["pa-trp", "pa-trp-released", "pa-tmr", "lekan", "pcnn-hatt"])
def test_a_step_of_the_papers_readouts_agrees(name, trained, materials):
    model = trained(name)
    data, found = model.dataset(materials.train), []
    objective = CrossEntropy(data)
    for on_host in (True, False):
        batch = data.batch(objective.pairs, *ragged.select(data.bags.offsets, objective.pairs))
        vars(batch)["on_host"], network = on_host, deepcopy(model.network).train()
        torch.manual_seed(0)
        loss = objective.loss(network, Step(batch, np.arange(len(batch)), 0))
        gradients = [each.to_dense() for each in torch.autograd.grad(loss, list(network.parameters()))]
        found.append([loss, [each / each.abs().max() for each in gradients]])
    torch.testing.assert_close(*found, atol=2e-4, rtol=2e-4)


def test_equal_maxima_share_their_gradient(batch):
    values = torch.randint(-2, 1, (len(batch.sentences), 70)).float().add(0.5).requires_grad_()
    assert_agree(batch, lambda on: on.max(on.given(values)), values)


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (37, 53), (3, 1000), (700, 5)])
@pytest.mark.parametrize("channels", [0, 4])
def test_the_shared_network_agrees(batch, shape, channels):
    own, text, (rows, width) = learned(*shape), learned(*shape), shape
    others = [
        torch.randn(shape),
        torch.randn(rows, 2 * width + 9)[:, 1 : 2 * width : 2],
        torch.randn(rows, 3, width)[:, 1],
    ]
    others = [*others, torch.randn(rows, 1)][:channels]
    network = SharedNetwork(
        learned(5, 2 + channels), torch.randn(5, requires_grad=True), learned(5), learned(2 + channels)
    )
    assert_agree(batch, lambda on: on.refined(on.given(own), on.given(text), fed(on, *others), network), own, *network)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("doubted", [False, True])
def test_the_loss_agrees_also_on_extreme_logits(batch, width, doubted):
    logits = (torch.randn(6, width) * torch.tensor([0.01, 1, 3, 10, 100, 1e4])[:, None]).requires_grad_()
    targets, doubt = torch.rand(6, width) > 0.7, [torch.rand(6, 1)] * doubted
    weights = torch.rand(6, width if doubted else 1) * torch.tensor([1, 1, 1, 1, 0.01, 1e-4])[:, None]
    assert_agree(batch, lambda on: on.binary_loss(on.given(logits), *fed(on, targets, weights, *doubt)), logits)


@pytest.mark.parametrize("settings", [{}, {"shortcut": False, "pooled_text": False, "missing_labels": 0, "clues": ()}])
def test_a_whole_step_and_its_scores_agree(settings, fit, materials, monkeypatch):
    model = fit("fast", **settings)
    data, found = model.dataset(materials.train), []
    objective, pairs = MultiLabel(data, np.linspace(1, 2, len(data))), np.arange(len(data))
    batch = data.batch(pairs, *ragged.select(data.bags.offsets, pairs))
    for kind in (OnHost, Plain):
        monkeypatch.setattr(JointReadout, "operations", lambda _, batch, kind=kind: kind(batch))
        network = deepcopy(model.network.members[0])
        with torch.no_grad():
            scores = (
                [part for part in network(replace(batch), True) if part is not None],
                network.influences(replace(batch)),
            )
        torch.manual_seed(0)
        loss = objective.loss(network.train(), Step(replace(batch), pairs, 0))
        gradients = [each.to_dense() for each in torch.autograd.grad(loss, list(network.parameters()))]
        found.append([scores, loss, [each / each.abs().max() for each in gradients]])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_steps_without_autograd_equal_those_with_it(trained, materials):
    model, found = trained("fast"), []
    data = model.dataset(materials.train)
    for kind in (TapedStepper, Stepper):
        torch.manual_seed(0)
        network, objective = deepcopy(model.network.members[0]).train(), MultiLabel(data, np.ones(len(data)))
        assert can_tape(network, objective, data)
        losses = kind(network, objective, data).run(plan_epoch(objective, data, 16, np.random.default_rng(0), 0, 1))
        found.append([torch.stack(list(losses)), network.state_dict()])
    torch.testing.assert_close(*found, atol=1e-6, rtol=1e-6)
    before = model.network.members[0].state_dict()
    assert [name for name, values in found[0][1].items() if values.equal(before[name])] == ["readout.shifts"]


def test_scoring_sees_weights_that_training_changed(trained, materials):
    model = replace(trained("fast"), network=deepcopy(trained("fast").network))
    before = model.scores(materials.valid)
    with torch.no_grad():
        for member in model.network.train().members:
            member.readout.top.weight.mul_(3)
    changed = replace(model, network=deepcopy(model.network.eval()))
    np.testing.assert_array_equal(model.scores(materials.valid), changed.scores(materials.valid))
    assert np.abs(model.scores(materials.valid) - before).max() > 1e-3


def test_training_is_the_same_where_the_caller_turned_gradients_off(fit, trained):
    with torch.no_grad():
        model = fit("fast")
    torch.testing.assert_close(model.network.state_dict(), trained("fast").network.state_dict())
