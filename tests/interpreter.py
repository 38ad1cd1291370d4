"""Run the Triton kernels on the CPU."""

import pytest


@pytest.fixture
def interpreted(monkeypatch):
    """The opt-in under Triton's interpreter, even if PyTorch has already imported Triton for a GPU."""
    pytest.importorskip("triton")
    from triton.runtime.interpreter import InterpretedFunction
    from triton.runtime.jit import JITFunction

    monkeypatch.setenv("TAILREX_TRITON", "1")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.setattr(JITFunction, "__call__", lambda self, *a, **k: InterpretedFunction(self.fn)(*a, **k))
