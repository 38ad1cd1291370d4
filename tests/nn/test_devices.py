"""The path that a GPU takes, on PyTorch's meta device, which refuses a tensor that was left on the CPU."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tailrex.training.objectives import Step
from tailrex.training.stages import objective_for
from tests.tiny import BAG_PRESETS

READS_VALUES = {"fast-transformer", "multir", "dsgan"}
"""These branch on the values of tensors, which the meta device does not have."""


class OneDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        inputs = args[:1] if operation is torch.ops.aten.index.Tensor else args  # an index may stay on the CPU
        devices = {leaf.device.type for leaf in tree_leaves(inputs) if isinstance(leaf, torch.Tensor) and leaf.dim()}
        assert len(devices) <= 1, f"{operation} mixes devices"
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("name", sorted(set(BAG_PRESETS) - READS_VALUES))
def test_every_tensor_follows_the_model(name, trained, materials):
    model = replace(trained(name), network=deepcopy(trained(name).network).to("meta"))
    data = model.dataset(materials.valid.select(np.arange(3)))
    batch, member = next(data.scoring_batches()), getattr(model.network, "members", [model.network])[0]
    objective = objective_for(member, data, np.random.default_rng(0)).to("meta")
    with OneDevice():
        scores = model.network(batch, evidence=True)
        loss = objective.loss(member.train(), Step(batch, np.arange(3), 0.9))
    assert scores.pair.is_meta and scores.sentence.is_meta and loss.is_meta
