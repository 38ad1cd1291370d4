"""Run the Triton kernels: on the GPU if there is one, and else on the CPU."""

import pytest
import torch

ON_GPU = torch.cuda.is_available()
needs_gpu = pytest.mark.skipif(not ON_GPU, reason="needs a CUDA device")
needs_interpreter = pytest.mark.skipif(ON_GPU, reason="a process either compiles the kernels or interprets them")


@pytest.fixture
def triton_device(monkeypatch):
    """The interpreter takes over even if PyTorch has already imported Triton for a GPU."""
    pytest.importorskip("triton")
    from triton.runtime.interpreter import InterpretedFunction
    from triton.runtime.jit import JITFunction

    monkeypatch.setenv("TAILREX_TRITON", "1")
    if ON_GPU:
        return torch.device("cuda")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.setattr(JITFunction, "__call__", lambda self, *a, **k: InterpretedFunction(self.fn)(*a, **k))
    return torch.device("cpu")
