import numpy as np
import pytest
import torch

from tailrex.kernels.mixing import own_probabilities
from tests.marked import bags_of


@pytest.mark.parametrize("relations", [2, 64, 150])
@pytest.mark.parametrize("spread", [1, 300])
def test_each_relation_gets_its_entry_of_the_softmax_of_its_own_mixture(relations, spread):
    torch.manual_seed(0)
    sizes = [1, 2, 32, 33, 100]
    weights = torch.cat([torch.randn(size, relations).mul(3).softmax(0) for size in sizes])
    logits = torch.randn(sum(sizes), relations) * spread
    bags = zip(weights.double().split(sizes), logits.double().split(sizes), strict=True)
    expected = torch.stack([(shares.T @ rows).softmax(1).diagonal() for shares, rows in bags])
    found = own_probabilities(weights.numpy(), logits.numpy(), np.cumsum([0, *sizes]))
    np.testing.assert_allclose(found, expected, rtol=3e-6 * spread, atol=1e-30)
    assert found.max() <= 1


def test_a_logit_that_is_no_number_is_not_hidden():
    logits = np.float32([[0, np.nan, 1], [0, 0, 1]])
    assert np.isnan(own_probabilities(np.full_like(logits, 0.5), logits, np.array([0, 2]))).all()


@pytest.mark.parametrize("name", ["pcnn-att", "pa-trp", "pcnn-katt", "lekan", "soft-label"])
def test_a_model_scores_alike_through_the_kernel_and_through_pytorch(name, trained):
    model, bags = trained(name), bags_of(["[C] met {D}", "[A] was born in {B}", "[A] left {B}", "{B} and [A]"])
    batch = next(model.dataset(bags).scoring_batches())
    assert np.diff(batch.offsets).tolist() == [1, 3]
    plain = model.network(batch).pair  # with a gradient
    with torch.no_grad():
        torch.testing.assert_close(model.network(batch).pair, plain)
    single = bags.select(batch.pairs[:1])
    np.testing.assert_allclose(model.scores(single), plain[:1].detach(), atol=1e-5)
