"""Where training's draws on the host come from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

_own: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)


def generator() -> torch.Generator | None:
    """This thread's, or None for PyTorch's own."""
    return _own.get()


@contextmanager
def drawing_from(seed: int) -> Iterator[None]:
    """Threads that shared one generator would draw in the order of their timing."""
    token = _own.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        _own.reset(token)
