"""Which device to run on, and at what precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tailrex.errors import InputError


def find_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"there is no device {name!r}", "Choose auto, cpu or cuda.")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device", "Use --device cpu, or install a CUDA build of PyTorch.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def keep_few_routines() -> None:
    """oneDNN and PyTorch each keep routines for 1,024 shapes, which for a transformer is gigabytes.

    Both read their limit once, at the first product of the process.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "128")


def in_quick_products() -> bool:
    return torch.backends.mkldnn.matmul.fp32_precision == "bf16"  # type: ignore[attr-defined]


@contextmanager
def quick_products() -> Iterator[None]:
    """Let a CPU that has bfloat16 units multiply with them, and a GPU in TF32. Sums and weights stay float32."""
    on_cpu, on_gpu = torch.backends.mkldnn.matmul, torch.backends.cuda.matmul  # type: ignore[attr-defined]
    before = on_cpu.fp32_precision, on_gpu.fp32_precision
    on_cpu.fp32_precision, on_gpu.fp32_precision = "bf16" if has_bfloat16(torch.device("cpu")) else before[0], "tf32"
    try:
        yield
    finally:
        on_cpu.fp32_precision, on_gpu.fp32_precision = before
