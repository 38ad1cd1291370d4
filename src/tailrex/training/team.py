"""The processes that torchrun starts. Without torchrun, the team is this process alone, and nothing is sent."""

import atexit
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import distributed

from tailrex.errors import InputError
from tailrex.progress import console, log
from tailrex.storage import temporary_folder

_PATIENCE = timedelta(days=1)
"""The others wait while the first process makes the side inputs. If one fails, torchrun stops them all."""


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def join(device: torch.device) -> torch.device:
    """Meet the other processes, if torchrun started any, and return this one's device."""
    if not distributed.is_torchelastic_launched() or int(os.environ["WORLD_SIZE"]) == 1:
        return device
    if device.type == "cuda":
        processes, gpus = int(os.environ["LOCAL_WORLD_SIZE"]), torch.cuda.device_count()
        if processes > gpus:
            cause = f"torchrun started {processes} processes on this machine, and each needs one of its {gpus} GPUs"
            raise InputError(cause, "Lower --nproc-per-node, or use --device cpu.")
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
    if not distributed.is_initialized():
        # Imported later, this keeps the group as a default argument, and its threads can abort the process's exit.
        import_module("torch.distributed.nn.functional")
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
        atexit.register(distributed.destroy_process_group)
    log.disabled = console.quiet = rank() > 0
    return device


def from_first(value: Any) -> Any:
    """The first process's JSON value."""
    return value if size() == 1 else json.loads(_bytes_from_first(json.dumps(value).encode()))


def require_same(key: str) -> None:
    """`key` stands for what a process was given."""
    differing = torch.tensor(int(from_first(key) != key))
    distributed.all_reduce(differing)
    if differing:
        cause = f"{int(differing)} of {size()} processes were given other data or settings than the first"
        raise InputError(cause, "Use the same files, options and release of tailrex on every machine.")


@contextmanager
def first_ahead(folder: Path | None, pattern: str = "*") -> Iterator[Path | None]:
    """The first process runs the block on `folder`. Then the others run it, on a copy of the files that it left there.

    So whatever the block keeps in the folder is made once, and machines need no common disk.
    """
    if size() == 1:
        yield folder
        return
    with temporary_folder() as scratch:
        own = folder if folder and rank() == 0 else scratch
        if rank() == 0:
            yield own
        for name in from_first([path.name for path in own.glob(pattern) if path.is_file() and path.stat().st_size]):
            content = _bytes_from_first(b"" if rank() else (own / name).read_bytes())
            if rank():
                (own / name).write_bytes(content)
        if rank():
            yield own


def _bytes_from_first(content: bytes) -> bytes:
    """PyTorch's own way to send an object would pickle it."""
    distributed.broadcast(length := torch.tensor(len(content)), 0)
    received = np.empty(int(length), np.uint8) if rank() else np.frombuffer(bytearray(content), np.uint8)
    distributed.broadcast(torch.from_numpy(received), 0)
    return received.tobytes()
