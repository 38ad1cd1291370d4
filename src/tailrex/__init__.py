"""Long-tail relation extraction: from a knowledge graph and raw text to ranked new facts with their evidence."""

import importlib
from typing import TYPE_CHECKING, Any

from tailrex.errors import InputError

if TYPE_CHECKING:
    from tailrex.workflows.add_relation import add_relation
    from tailrex.workflows.align import align
    from tailrex.workflows.check import check
    from tailrex.workflows.compare import compare
    from tailrex.workflows.convert import convert
    from tailrex.workflows.datasets import datasets
    from tailrex.workflows.demo import demo
    from tailrex.workflows.evaluate import evaluate
    from tailrex.workflows.export import export
    from tailrex.workflows.extract import extract
    from tailrex.workflows.load import load
    from tailrex.workflows.predict import predict
    from tailrex.workflows.run import run
    from tailrex.workflows.serve import serve
    from tailrex.workflows.similar import similar
    from tailrex.workflows.train import train

__version__ = "0.5.0"
__all__ = [
    "InputError",
    "add_relation",
    "align",
    "check",
    "compare",
    "convert",
    "datasets",
    "demo",
    "evaluate",
    "export",
    "extract",
    "load",
    "predict",
    "presets",
    "run",
    "serve",
    "similar",
    "train",
]


def __getattr__(name: str) -> Any:
    """Import a verb on first use, since most need PyTorch."""
    if name not in __all__:
        raise AttributeError(f"module 'tailrex' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tailrex.workflows.{name}"), name)
