"""Trained weights in a small file: the difference from the encoder's own weights, rounded and compressed."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

_STEP = ".step"
_FINE, _COARSE = 24, 6
"""Rounding steps to a standard deviation: of a whole weight, and of a difference."""


def write_difference(path: Path, weights: Mapping[str, Tensor], base: Mapping[str, Tensor]) -> None:
    """A weight that `base` lacks is stored whole, and one that is the same there is not stored."""
    stored = {}
    for name, weight in weights.items():
        value = weight.cpu().float() - (base[name].cpu() if name in base else 0)
        if name in base and not value.any():
            continue
        if value.dim() == 2 and value.numel() > 2**12 and not name.startswith("relations.free"):
            step = value.square().mean(1, keepdim=True).sqrt() / (_COARSE if name in base else _FINE)
            stored[name + _STEP] = step = torch.maximum(step, value.abs().amax(1, keepdim=True) / 127).clamp(min=1e-12)
            value = (value / step).round().to(torch.int8)
        stored[name] = value.contiguous()
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # rounded weights have no repeats to look for
    path.write_bytes(packer.compress(safetensors.torch.save(stored)) + packer.flush())


def read_difference(path: Path, base: Mapping[str, Tensor]) -> dict[str, Tensor]:
    stored = safetensors.torch.load(zlib.decompress(path.read_bytes()))
    weights = dict(base)
    for name in (name for name in stored if not name.endswith(_STEP)):
        weights[name] = stored[name] * stored.get(name + _STEP, 1) + base.get(name, 0)
    return weights
