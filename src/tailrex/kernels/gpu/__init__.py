"""Triton kernels, and where they run."""

import os
from functools import cache

import torch

from tailrex.errors import InputError
from tailrex.progress import log

SWITCH = "TAILREX_TRITON"


def uses_triton(device: torch.device) -> bool:
    """On any GPU that can, unless `SWITCH` is 0. At 1 it is an error that none can, and Triton's interpreter counts."""
    if (value := os.environ.get(SWITCH)) == "0":
        return False
    if not value:
        return device.type == "cuda" and _runs_on(device)
    if value != "1":
        raise InputError(f"{SWITCH} is {value!r}", "Set it to 1 or 0, or unset it.")
    if os.environ.get("TRITON_INTERPRET") == "1":
        return True
    if not torch.cuda.is_available() or (device.type == "cuda" and not _runs_on(device)):
        raise InputError(f"{SWITCH}=1 needs a CUDA device that Triton runs on", "Unset it.")
    return device.type == "cuda"


@cache
def _runs_on(device: torch.device) -> bool:
    if torch.version.hip or torch.cuda.get_device_capability(device) < (8, 0):
        log.warning("the GPU is used through plain PyTorch, which is slower: the kernels need NVIDIA's Ampere or newer")
        return False
    try:
        from triton.runtime import driver

        driver.active.get_current_target()
    except Exception as error:  # it builds a module with the system's C compiler, which can fail in any way
        log.warning("the GPU is used through plain PyTorch, which is slower, as Triton does not start: %s", error)
        return False
    return True
