"""The GPU's training path. Without a GPU, these cover all but the capture itself."""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tailrex import InputError
from tailrex.kernels import gpu
from tailrex.training.captured import CapturedStepper, can_capture
from tailrex.training.stages import objective_for
from tailrex.training.steps import Stepper, plan_epoch
from tailrex.training.windows import bucket
from tests.interpreter import ON_GPU, needs_gpu, needs_interpreter, triton_device  # noqa: F401
from tests.tiny import BAG_PRESETS

UNCAPTURED = {"fast-transformer", "gru-att", "bgwa", "pa-trp-released", "dpen", "soft-label", "cnn-rl"}
UNCAPTURED |= {"mintz", "multir", "miml-re"}
CAPTURED = sorted(set(BAG_PRESETS) - UNCAPTURED - {"dsgan"})  # which ends as `pcnn-att` does


def on(device, model):
    """A copy, of the first member if it is a committee."""
    return replace(model, network=deepcopy(getattr(model.network, "members", [model.network])[0]).to(device))


def steps_of(kind, model, bags, steps):
    data, rng = model.dataset(bags), np.random.default_rng(0)
    stepper = kind(model.network.train(), objective_for(model.network, data, rng), data)
    plan = plan_epoch(stepper.objective, data, 4, rng, 0, 1)
    return stepper.run(plan._replace(steps=plan.steps[:steps]))


@pytest.mark.parametrize("name", CAPTURED if ON_GPU else ["pcnn-att", "cnn-one", "lekan", "pa-trp", "fast"])
def test_padded_steps_equal_plain_ones(name, fit, materials, request, monkeypatch):
    """A GPU takes a whole epoch, so that it replays steps. Either way there are several stretches."""
    steps = None if ON_GPU else 3
    monkeypatch.setattr("tailrex.training.windows.bucket", lambda size: size + 2 - size % 2)  # always pads
    monkeypatch.setattr("tailrex.training.captured._STRETCH", 8 * 128)
    monkeypatch.setattr("tailrex.training.objectives._HIDDEN_ENTITIES", 0)
    monkeypatch.setattr("tailrex.nn.convolution.has_bfloat16", lambda _: False)
    settings = {"dropout": 0, "na_query": "own", "class_weight_power": 0.5, "bag_sentences": 2, "learning_rate": 0.002}
    start = on("cpu", fit(name, epochs=1, **settings))
    expected = torch.stack(list(steps_of(Stepper, plain := on("cpu", start), materials.train, steps)))
    padded = on(request.getfixturevalue("triton_device"), start)
    losses = torch.stack(list(steps_of(CapturedStepper, padded, materials.train, steps))).cpu()
    torch.testing.assert_close(losses, expected, rtol=5e-3 if ON_GPU else 1e-4, atol=0)
    before, found, wanted = (
        torch.cat([values.detach().cpu().flatten() for values in model.network.parameters()])
        for model in (start, padded, plain)
    )
    # A word that wins no maximum is not stepped on the GPU.
    assert (found - wanted).norm() < (0.15 if ON_GPU else 0.05) * (wanted - before).norm()


@needs_gpu
@pytest.mark.parametrize("name", ["pcnn-att", "lekan", "pa-trp", "fast"])
def test_once_its_shapes_are_captured_an_epoch_never_waits(name, trained, materials, triton_device):  # noqa: F811
    model, rng = on(triton_device, trained(name)), np.random.default_rng(0)
    data = model.dataset(materials.train)
    stepper = CapturedStepper(model.network.train(), objective_for(model.network, data, rng), data)
    plan = plan_epoch(stepper.objective, data, 8, rng, 0, 1)
    first = torch.stack(list(stepper.run(plan)))
    torch.cuda.set_sync_debug_mode("error")
    try:
        second = torch.stack(list(stepper.run(plan)))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert second.mean() < first.mean()


@pytest.mark.parametrize("name", sorted(UNCAPTURED))
def test_a_step_whose_shapes_depend_on_its_contents_is_not_captured(name, trained, materials, request):
    model = trained(name)
    model = on(request.getfixturevalue("triton_device"), model)
    data = model.dataset(materials.train)
    assert not can_capture(objective_for(model.network, data, np.random.default_rng(0)), data)


class OnTheDevice(TorchDispatchMode):
    """The meta device has no values, so whatever would make the host wait for one fails, and so does a host tensor."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs, result)) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta for tensor in tensors), f"{operation} involves the host"
        return result


@needs_interpreter
@pytest.mark.parametrize("name", CAPTURED)
def test_after_the_first_step_nothing_involves_the_host(name, trained, materials, request, monkeypatch):
    model, launches = on("meta", trained(name)), []
    request.getfixturevalue("triton_device")
    data = model.dataset(materials.train)
    assert can_capture(objective_for(model.network, data, np.random.default_rng(0)), data)
    monkeypatch.setattr(
        "triton.runtime.KernelInterface.__getitem__", lambda kernel, _: lambda *a, **k: launches.append(kernel.fn)
    )
    steps = steps_of(CapturedStepper, model, materials.train, 2)
    next(steps)
    launches.clear()
    with OnTheDevice():
        (loss,) = steps
    others = [kernel for kernel in launches if kernel.__name__ != "_exchange"]  # lists vary with the preset
    assert loss.is_meta and len(others) == 3 + len(list(model.network.parameters()))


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
    def capture(graph, *_, **__):
        capturing.append(graph)
        yield
        capturing.clear()

    monkeypatch.setattr(
        "tailrex.training.captured.torch", MagicMock(cuda=MagicMock(graph=capture, CUDAGraph=MagicMock))
    )
    stepper = object.__new__(CapturedStepper)
    stepper._graphs, stepper._take = {}, step
    losses = [stepper._replay(torch.tensor(number), shape) for number, shape in enumerate("aabab", 1)]
    assert taken == [int(loss) for loss in losses] == [1, 2, 3, 4, 5] and len(stepper._graphs) == 2


def test_shapes_are_few_and_little_is_padding():
    assert all(size <= bucket(size) <= 1.25 * size for size in range(1, 5000))
    assert len({bucket(size) for size in range(700, 1200)}) == 4


@pytest.mark.parametrize(("value", "cause"), [("1", "needs a CUDA device"), ("yes", "Set it to 1")])
def test_the_switch_is_never_ignored(value, cause, fit, monkeypatch):
    monkeypatch.setenv("TAILREX_TRITON", value)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=cause):
        fit("pcnn-att")


@pytest.mark.parametrize(("capability", "cause"), [((7, 5), "Ampere"), ((9, 0), "no C compiler"), ((8, 0), None)])
def test_a_gpu_takes_the_kernels_if_it_can_and_else_says_why(capability, cause, monkeypatch, caplog):
    pytest.importorskip("triton")
    driver = MagicMock(**{"active.get_current_target.side_effect": cause and RuntimeError(cause)})
    monkeypatch.setattr("triton.runtime.driver", driver)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr(gpu, "_runs_on", gpu._runs_on.__wrapped__)
    assert gpu.uses_triton(torch.device("cuda")) == (cause is None) and not gpu.uses_triton(torch.device("cpu"))
    assert (cause or "") in caplog.text
