"""Arithmetic in bfloat16, on the devices where it is quicker."""

import torch

from tailrex.nn.devices import has_bfloat16


def reduced_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
