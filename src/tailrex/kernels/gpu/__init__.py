"""Triton kernels. None has run on a GPU yet, so they are used only where `TAILREX_TRITON=1` asks for them."""

import os
from importlib.util import find_spec

import torch

from tailrex.errors import InputError

SWITCH = "TAILREX_TRITON"


def opted_device() -> torch.device | None:
    """Where the kernels run, if they were asked for: on the GPU, or on the CPU under Triton's interpreter."""
    if (value := os.environ.get(SWITCH) or "0") == "0":
        return None
    if value != "1":
        raise InputError(f"{SWITCH} is {value!r}", "Set it to 1, or unset it.")
    interpreted = os.environ.get("TRITON_INTERPRET") == "1"
    if not (interpreted or torch.cuda.is_available()) or not find_spec("triton"):
        raise InputError(f"{SWITCH}=1 needs a CUDA device and Triton", "Unset it, or install a CUDA build of PyTorch.")
    return torch.device("cpu" if interpreted else "cuda")


def opted_for(device: torch.device) -> bool:
    return (opted := opted_device()) is not None and opted.type in ("cpu", device.type)
