"""The kernels that change weights, against PyTorch's autograd and optimisers."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from tailrex.embeddings.edges import embed_edges, padded, unit
from tailrex.kernels.negative_sampling import GROUP, NEGATIVES, group_by_block, train_edges
from tailrex.kernels.transe import train_triples
from tailrex.systems.settings import Preset
from tailrex.training.optimizers import KernelAdam, TorchOptimizer, optimizer_for


@pytest.mark.parametrize("width", [4, 70])
def test_adam_equals_the_optimisers_of_other_devices(width):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Embedding(20, width, sparse=True), nn.Linear(width, 3))
    theirs, start = deepcopy(ours), ours[0].weight.clone()
    optimizers = KernelAdam(ours, Preset()), TorchOptimizer(theirs, Preset())
    for ids in torch.randint(10, (5, 6)):
        for module, optimizer in zip((ours, theirs), optimizers, strict=True):
            module(ids).square().sum().backward()
            optimizer.step(0.05)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    assert ours[0].weight[10:].equal(start[10:]) and not ours[0].weight.equal(start)


@pytest.mark.parametrize("values", [torch.ones(3, 2).double(), torch.ones(3, 2).T], ids=["float64", "transposed"])
def test_a_parameter_that_the_kernel_would_misread_is_still_trained(values):
    module = nn.ParameterList([values.clone()])
    optimizer = optimizer_for(module, Preset(weight_decay=0))
    (module[0] * torch.tensor([1, -1, 1, 1, -1, -1]).view(values.shape)).sum().backward()
    expected = values - 0.5 * module[0].grad
    optimizer.step(0.5)
    torch.testing.assert_close(module[0].detach(), expected)


@pytest.mark.parametrize("size", [50, 100])
@pytest.mark.parametrize("count", [1, 3, GROUP])
def test_negative_sampling_takes_a_gradient_step_for_a_group_of_edges(size, count):
    rng, parts, nodes = np.random.default_rng(0), 2, 32
    vectors, contexts = (padded(rng.normal(0, 0.3, (nodes, size))) for _ in range(2))
    sources, targets = (torch.tensor(table, requires_grad=True) for table in (vectors, contexts))
    edges = parts * np.int32([[edge, 7 - edge] for edge in range(count)])  # all of the first block
    noise = np.uint32(parts * np.arange(8, 16) + np.arange(parts)[:, None])
    others = np.column_stack([edges[:, 1], np.tile(noise[0, :NEGATIVES], (count, 1))])
    dots = (targets[others] * sources[edges[:, :1]]).sum(2)
    nn.functional.logsigmoid(dots * torch.tensor([1] + [-1] * NEGATIVES)).sum().backward()
    blocks = group_by_block(edges, np.arange(nodes, dtype=np.uint32), parts)
    train_edges(vectors, contexts, *blocks, noise, np.full(parts, GROUP), 0.1, 0)
    np.testing.assert_allclose(vectors, (sources + 0.1 * sources.grad).detach(), atol=1e-4)
    np.testing.assert_allclose(contexts, (targets + 0.1 * targets.grad).detach(), atol=1e-4)


def test_edges_are_grouped_by_the_parts_of_their_ends():
    edges, starts = group_by_block(np.int32([[3, 1], [0, 1], [2, 0], [2, 3]]), np.uint32([0, 2, 1, 3]), 2)
    assert edges.tolist() == [[1, 0], [0, 2], [1, 3], [3, 2]] and starts.tolist() == [0, 1, 3, 3, 4]


@pytest.mark.parametrize("shared", [False, True])
def test_edges_give_the_same_vectors_on_any_number_of_threads(shared, use_threads):
    def sample(_, rng):
        return rng.integers(5000, size=(50_000, 2), dtype=np.int32)

    results = []
    for threads in (1, 2):
        use_threads(threads)
        rates, rng = np.full(3, 0.1), np.random.default_rng(0)
        results.append(embed_edges(sample, rates, np.ones(5000), 8, rng, "vectors", shared=shared))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("size", [8, 100])
@pytest.mark.parametrize(("rival", "twin"), [(4, (2, 1)), (5, (0, 2))])
@pytest.mark.parametrize(("margin", "moves"), [(100.0, True), (-100.0, False)])
def test_transe_takes_a_gradient_step_inside_the_margin(size, rival, twin, margin, moves):
    rng = np.random.default_rng(0)
    entities, relations = padded(unit(rng.normal(size=(3, size)))), padded(rng.normal(size=(1, size)))
    e, r = (torch.tensor(table, requires_grad=True) for table in (entities, relations))
    (margin + (e[0] + r[0] - e[1]).abs().sum() - (e[twin[0]] + r[0] - e[twin[1]]).abs().sum()).relu().backward()
    train_triples(entities, relations, np.int32([[0, 0, 1]]), np.uint32([rival]), margin, 0.001)
    assert bool(e.grad.any()) == moves
    np.testing.assert_allclose(entities, nn.functional.normalize(e - 0.001 * e.grad).detach(), atol=1e-6)
    np.testing.assert_allclose(relations, (r - 0.001 * r.grad).detach(), atol=1e-6)
