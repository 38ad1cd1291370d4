"""The GPU's training path as far as a CPU can take it: all but the capture itself."""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tailrex import InputError, systems
from tailrex.training.captured import COVERED, CapturedStepper, _bucket
from tailrex.training.objectives import CrossEntropy
from tailrex.training.steps import Stepper, plan_epoch
from tests.interpreter import interpreted  # noqa: F401

PRESETS = {
    (preset.aggregator, preset.query_score): name
    for name, preset in reversed(systems.built_in().items())
    if all(getattr(preset, setting) in values for setting, values in COVERED.items())
}


def steps_of(kind, model, bags, steps):
    data = model.dataset(bags)
    stepper = kind(model.network.train(), CrossEntropy(data), data)
    plan = plan_epoch(stepper.objective, data, 4, np.random.default_rng(0), 0, 1)
    return stepper.run(plan._replace(steps=plan.steps[:steps]))


@pytest.mark.parametrize("name", ["pcnn-att", "cnn-one", "lekan"])
def test_padded_steps_equal_plain_ones(name, fit, materials, request, monkeypatch):
    monkeypatch.setattr("tailrex.training.captured._bucket", lambda size: size + 1)  # sizes this small get no padding
    plain = fit(name, epochs=1, dropout=0, na_query="own", class_weight_power=0.5, bag_sentences=2, learning_rate=0.02)
    padded = replace(plain, network=deepcopy(plain.network))
    before, expected = deepcopy(plain.network.state_dict()), list(steps_of(Stepper, plain, materials.train, 2))
    request.getfixturevalue("interpreted")
    torch.testing.assert_close(list(steps_of(CapturedStepper, padded, materials.train, 2)), expected, rtol=1e-4, atol=0)
    found, wanted = (
        torch.cat([(values - before[key]).flatten() for key, values in model.network.state_dict().items()])
        for model in (padded, plain)
    )
    assert (found - wanted).norm() < 0.05 * wanted.norm()  # a word that wins no maximum is not stepped on the GPU


class OnTheDevice(TorchDispatchMode):
    """The meta device has no values, so whatever would make the host wait for one fails, and so does a host tensor."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs, result)) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta for tensor in tensors), f"{operation} involves the host"
        return result


@pytest.mark.parametrize("name", PRESETS.values())
def test_after_the_first_step_nothing_involves_the_host(name, trained, materials, request, monkeypatch):
    model, launches = replace(trained(name), network=deepcopy(trained(name).network).to("meta")), []
    request.getfixturevalue("interpreted")
    monkeypatch.setattr("triton.runtime.KernelInterface.__getitem__", lambda *_: lambda *a, **k: launches.append(a))
    steps = steps_of(CapturedStepper, model, materials.train, 2)
    next(steps)
    launches.clear()
    with OnTheDevice():
        (loss,) = steps
    assert loss.is_meta and len(launches) == 3 + len(list(model.network.parameters()))


def test_each_step_is_taken_once_whether_it_is_captured_or_replayed(monkeypatch):
    taken, capturing = [], []

    def step(given, shape):
        """Like a CUDA kernel: under capture it is only noted, along with the memory that it reads and writes."""
        loss = torch.zeros(())

        def launch():
            taken.append(int(loss.copy_(given)))

        capturing[0].replay.configure_mock(side_effect=launch) if capturing else launch()
        return loss

    @contextmanager
    def capture(graph, pool, stream):
        capturing.append(graph)
        yield
        capturing.clear()

    monkeypatch.setattr(
        "tailrex.training.captured.torch", MagicMock(cuda=MagicMock(graph=capture, CUDAGraph=MagicMock))
    )
    stepper = object.__new__(CapturedStepper)
    stepper._graphs, stepper._step = {}, step
    losses = [stepper._replay(torch.tensor(number), shape) for number, shape in enumerate("aabab", 1)]
    assert taken == [int(loss) for loss in losses] == [1, 2, 3, 4, 5] and len(stepper._graphs) == 2


def test_shapes_are_few_and_little_is_padding():
    assert all(size <= _bucket(size) <= 1.25 * size for size in range(1, 5000))
    assert len({_bucket(size) for size in range(700, 1200)}) == 4


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize(("name", "part"), [("fast", "aggregator"), ("gru-att", "encoder"), ("pa-trp", "sides")])
def test_a_preset_that_is_not_covered_is_refused(name, part, fit):
    with pytest.raises(InputError, match=f"TAILREX_TRITON=1 does not cover {part}"):
        fit(name)


@pytest.mark.parametrize(("value", "cause"), [("1", "needs a CUDA device"), ("yes", "Set it to 1")])
def test_the_opt_in_is_never_ignored(value, cause, fit, monkeypatch):
    monkeypatch.setenv("TAILREX_TRITON", value)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=cause):
        fit("pcnn-att")
