import numpy as np
import pytest
import torch

from tailrex.kernels.mixing import own_probabilities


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
