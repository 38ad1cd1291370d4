import numpy as np
import pytest
import torch

from tailrex.data import ragged
from tailrex.nn.scoring_batch import ScoringBatch


@pytest.mark.parametrize("pairs", [[0, 59, 7], [59]])
def test_its_reductions_equal_those_of_a_plain_batch(pairs, trained, materials):
    data, pairs = trained("pcnn-att").dataset(materials.valid), np.array(pairs)
    rows = ragged.select(data.bags.offsets, pairs)
    plain, quick = data.batch(pairs, *rows), data.batch(pairs, *rows, ScoringBatch)
    values = (50 * torch.randn(len(rows[0]), 40))[:, ::2]
    values[0, 3] = torch.nan
    for name, given in {"max": values, "mean": values, "softmax": values, "spread": values[: len(pairs)]}.items():
        torch.testing.assert_close(getattr(quick, name)(given), getattr(plain, name)(given), equal_nan=True)
