"""The CPU's own routines against plain PyTorch."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from tailrex.kernels.transe import distances
from tailrex.nn.channels import combine, plain_combine
from tailrex.nn.devices import quick_products
from tailrex.nn.dropout import Dropout
from tailrex.nn.linear import linear
from tailrex.nn.spans import groups
from tailrex.training import wording


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def with_gradients(result, inputs):
    slopes = torch.randn(result.shape, generator=torch.Generator().manual_seed(1))
    return result, *torch.autograd.grad(result, inputs, slopes)


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (16, 8), (37, 53)])
def test_the_shared_network_is_its_plain_form(shape):
    channels = [torch.randn(shape, requires_grad=True), torch.randn(*shape, 2)[..., 1], torch.randn(shape)]
    hidden, by_unit, by_channel = nn.Linear(3, 5), torch.randn(5, requires_grad=True), nn.Parameter(torch.zeros(3))
    learned = channels[0], *hidden.parameters(), by_unit, by_channel
    for _ in range(2):  # as training starts, and later
        both = (
            with_gradients(form(channels, hidden, by_unit, by_channel), learned) for form in (combine, plain_combine)
        )
        torch.testing.assert_close(*both, atol=1e-4, rtol=1e-4)
        nn.init.normal_(by_channel)


def test_equal_maxima_share_their_gradient(trained, materials):
    batch = list(trained("pcnn-att").dataset(materials.valid).scoring_batches())[-1]
    values = torch.randint(-2, 1, (len(batch.sentences), 9)).float().requires_grad_()
    plain = torch.stack([bag.amax(0) for bag in values.split(np.diff(batch.offsets).tolist())])
    assert len(plain) < len(values)
    torch.testing.assert_close(with_gradients(batch.max(values), values), with_gradients(plain, values))


def test_dropout_masks_values_and_gradients_as_it_does_in_another_type():
    values, results = torch.randn(7, 13, requires_grad=True), []
    for kind in (torch.float32, torch.float64):
        torch.manual_seed(0)
        results.append(with_gradients(Dropout(0.3)(values.T.to(kind)).float(), values))
    torch.testing.assert_close(*results)


def test_large_products_are_exact_in_scoring_and_near_in_training():
    inputs = [torch.randn(shape).div(4).requires_grad_() for shape in ((1001, 300), (250, 300), (250,))]
    plain = with_gradients(functional.linear(*inputs), inputs)
    with torch.no_grad():
        torch.testing.assert_close(linear(*inputs), plain[0])
    with quick_products():
        for found, expected in zip(with_gradients(linear(*inputs), inputs), plain, strict=True):
            assert (found - expected).norm() < 0.01 * expected.norm()


def test_distances_are_those_of_the_l1_norm():
    offsets, relations = torch.randn(5, 7), torch.randn(19, 7)
    found = distances(offsets.numpy(), relations.T.contiguous().numpy())
    np.testing.assert_allclose(found, torch.cdist(offsets, relations, p=1), rtol=1e-5)


def test_groups_hold_every_piece_in_few_shapes_with_little_padding():
    lengths = sorted([*np.random.default_rng(0).integers(8, 70, 45).tolist(), 250])
    runs = [(lengths[part], width) for part, width in groups(lengths)]
    assert [length for run, _ in runs for length in run] == lengths
    assert all(max(run) <= width and len(run) * width % 32 == 0 for run, width in runs)
    assert sum(len(run) * width for run, width in runs) < 1.25 * sum(lengths)


def test_wording_is_judged_alike_alone_and_among_many():
    rng, count, length = np.random.default_rng(0), 1500, 18
    roles = rng.choice(np.frombuffer(b"wwwNNNcccafffop()nqte", np.uint8), count * length)
    first = np.sort(rng.random((count, length)).argsort()[:, :2]).astype(np.int32)
    starts, marks = np.arange(count + 1) * length, first.repeat(2, axis=1) + np.int32([0, 1, 0, 1])
    together = wording.states_nothing(roles, starts, np.arange(count), marks)
    alone = [wording.states_nothing(roles, starts, np.array([row]), marks[[row]])[0] for row in range(count)]
    assert together.tolist() == alone
    assert 0.1 < together.mean() < 0.9
