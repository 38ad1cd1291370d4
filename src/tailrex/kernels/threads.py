"""One thread count for PyTorch and the kernels."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from threading import Lock, local
from typing import Any

import numba
import torch

_turns, _shared = Lock(), local()


def share_threads() -> int:
    """Give Numba as many threads as PyTorch uses, and return that number."""
    threads = torch.get_num_threads()
    if getattr(_shared, "threads", None) == threads:
        return threads
    _shared.threads = threads
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    if torch.get_num_threads() != threads:  # Numba's first start resets the OpenMP pool that both use
        torch.set_num_threads(threads)
    return threads


@cache
def kernels_may_overlap() -> bool:
    """Where Numba finds neither OpenMP nor TBB, it ends the process if two threads start a parallel kernel."""
    share_threads()
    return numba.threading_layer() != "workqueue"


def own_turn() -> AbstractContextManager[Any]:
    """Around parallel kernels that a user's threads may call at once."""
    return nullcontext() if kernels_may_overlap() else _turns
