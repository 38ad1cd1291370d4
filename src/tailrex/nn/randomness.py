"""Where training's draws on the host come from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from random import Random

import torch

_own: ContextVar[Random | None] = ContextVar("generator", default=None)


def draw_seed() -> int:
    """32 bits from this thread's generator, if it has one, or else from PyTorch's."""
    own = _own.get()
    return int(torch.randint(2**32, ())) if own is None else own.getrandbits(32)


@contextmanager
def drawing_from(seed: int) -> Iterator[None]:
    """Threads that shared one generator would draw in the order of their timing."""
    token = _own.set(Random(seed))
    try:
        yield
    finally:
        _own.reset(token)
