import numpy as np
import pytest
import torch

from tailrex.data import ragged


@pytest.mark.parametrize("pairs", [[0, 59, 7], [59]])
@pytest.mark.parametrize("learned", [False, True], ids=["kernels", "with a gradient"])
def test_reductions_equal_those_of_each_bag_alone(pairs, learned, trained, materials):
    data, pairs = trained("pcnn-att").dataset(materials.valid), np.array(pairs)
    batch = data.batch(pairs, *ragged.select(data.bags.offsets, pairs))
    values, sizes = (50 * torch.randn(len(batch.sentences), 140))[:, ::2], np.diff(batch.offsets).tolist()
    values[0, 3] = torch.nan
    bags = values.requires_grad_(learned).split(sizes)
    expected = {
        "max": torch.stack([bag.amax(0) for bag in bags]),
        "mean": torch.stack([bag.mean(0) for bag in bags]),
        "softmax": torch.cat([bag.softmax(0) for bag in bags]),
    }
    torch.testing.assert_close({name: getattr(batch, name)(values) for name in expected}, expected, equal_nan=True)
    spread = values[: len(pairs)].repeat_interleave(torch.tensor(sizes), 0)
    torch.testing.assert_close(batch.spread(values[: len(pairs)]), spread, equal_nan=True)
