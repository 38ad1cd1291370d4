"""The CPU's own routines against plain PyTorch."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from tailrex.kernels.vectors import translation_misfits, unit_offsets
from tailrex.nn import gru
from tailrex.nn.devices import quick_products
from tailrex.nn.dropout import Dropout
from tailrex.nn.linear import linear
from tailrex.nn.lists import Lists
from tailrex.nn.spans import groups
from tailrex.nn.tokens import plain_segment_max, segment_max
from tailrex.training import wording
from tests.kernels.test_piecewise import random_sentences


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def with_gradients(result, inputs):
    slopes = torch.randn(result.shape, generator=torch.Generator().manual_seed(1))
    return result, *torch.autograd.grad(result, inputs, slopes)


def test_dropout_masks_values_and_gradients_as_it_does_in_another_type():
    values, results = torch.randn(7, 13, requires_grad=True), []
    for kind in (torch.float32, torch.float64):
        torch.manual_seed(0)
        results.append(with_gradients(Dropout(0.3)(values.T.to(kind)).float(), values))
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("biased", [False, True])
def test_small_products_are_exact_in_training_whatever_their_layout(biased):
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((70, 9), (70, 5), (5,))[: 2 + biased]]
    rows, weight, *bias = inputs
    plain = with_gradients(functional.linear(rows.T, weight.T, *bias), inputs)
    with quick_products():
        torch.testing.assert_close(with_gradients(linear(rows.T, weight.T, *bias), inputs), plain)


def test_large_products_are_exact_in_scoring_and_near_in_training():
    inputs = [torch.randn(shape).div(4).requires_grad_() for shape in ((1001, 300), (250, 300), (250,))]
    plain = with_gradients(functional.linear(*inputs), inputs)
    with torch.no_grad():
        torch.testing.assert_close(linear(*inputs), plain[0])
    with quick_products():
        for found, expected in zip(with_gradients(linear(*inputs), inputs), plain, strict=True):
            assert (found - expected).norm() < 0.01 * expected.norm()


@pytest.mark.parametrize(("size", "relations"), [(7, 19), (70, 130)])
def test_pairs_of_vectors_give_their_unit_offset_and_l1_misfits(size, relations):
    vectors, pairs, rows = (
        torch.randn(5, size),
        np.array([[1, 2], [4, 1], [3, 3], [0, 2], [2, 0]]),
        torch.randn(relations, size),
    )
    vectors[0], vectors[4, :-1], scales = 0, 0, torch.rand(relations)
    known, offsets = torch.tensor(pairs.all(axis=1, keepdims=True)), vectors[pairs[:, 1]] - vectors[pairs[:, 0]]
    np.testing.assert_allclose(unit_offsets(vectors.numpy(), pairs), functional.normalize(offsets) * known, atol=1e-6)
    found = translation_misfits(vectors.numpy(), pairs, rows.T.contiguous().numpy(), scales.numpy(), 2.5)
    np.testing.assert_allclose(found, (torch.cdist(offsets, rows, p=1) - 2.5) * scales * known, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("width", [3, 64, 70])
@pytest.mark.parametrize("sparse", [False, True])
def test_sums_of_lists_equal_embedding_bags(width, sparse):
    lists = Lists.of(np.array([7, 2, 2, 0, 7, 8]), np.array([0, 3, 3, 4, 6]), np.arange(6) / 4, each=2)
    lists, table = Lists._make(map(torch.from_numpy, lists)), torch.randn(9, width, requires_grad=True)
    (found, gradient), expected = (
        with_gradients(form(table, sparse), table) for form in (lists.sums, lists.plain_sums)
    )
    assert gradient.is_sparse == sparse
    torch.testing.assert_close((found, gradient.to_dense()), (expected[0], expected[1].to_dense()))


@pytest.mark.parametrize("rate", [0.01, 0.2, 0.95])
def test_dropout_drops_its_share_independently_of_neighbours_and_earlier_draws(rate):
    first, second = (Dropout(rate)(torch.ones(1000, 256)) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert abs((first == 0).float().mean() - rate) < 0.003
    others = second, first.roll(1, 0), first.roll(1, 1)
    assert torch.corrcoef(torch.stack([each.flatten() for each in (first, *others)]))[0, 1:].abs().max() < 0.01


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


@pytest.mark.parametrize(("lengths", "units"), [([3], 1), ([4, 9, 3, 9, 30], 70), ([3, 5, 4] * 100, 9)])
@pytest.mark.parametrize("backwards", [False, True])
def test_the_grus_kernels_equal_pytorchs_gru(lengths, units, backwards):
    layer, inputs = torch.nn.GRU(6, units), (3 * torch.randn(sum(lengths), 6)).requires_grad_()
    both = (
        with_gradients(form(layer, inputs, np.cumsum([0, *lengths]), backwards), [inputs, *layer.parameters()])
        for form in (gru.read, gru.plain_read)
    )
    torch.testing.assert_close(*both, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("segments", [1, 3])
def test_maxima_of_segments_equal_the_plain_ones_also_where_one_is_empty(segments):
    sentences = random_sentences(20)
    values = torch.randn(len(sentences.words), 70, requires_grad=True)
    both = (with_gradients(form(values, sentences, segments), values) for form in (segment_max, plain_segment_max))
    torch.testing.assert_close(*both)
