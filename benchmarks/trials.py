"""What the experiments on `fast` share: a data set read once, and trained on many times."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import side_inputs

from tailrex import systems
from tailrex.data.bags import Bags
from tailrex.progress import Stopwatch
from tailrex.training.materials import Materials
from tailrex.workflows.materials import SideInputs, read_materials
from tailrex.workflows.model import Model
from tailrex.workflows.train import fit_model


def materials_of(data: Path, name: str, out: Path) -> Materials:
    train, valid = (data / name / f"{part}.jsonl.xz" for part in ("train", "valid"))
    (out / "vectors").mkdir(parents=True, exist_ok=True)
    return replace(read_materials(train, valid, SideInputs(**side_inputs(data, name)), 0), cache=out / "vectors")


def fit(materials: Materials, seed: int = 0, **settings: Any) -> Model:
    return fit_model(materials, systems.resolve("fast", settings), seed, torch.device("cpu"), Stopwatch())


def halves(bags: Bags) -> tuple[Bags, Bags]:
    """Of redocred, by document."""
    odd = np.array([zlib.crc32(head.partition(":")[0].encode()) % 2 for head in bags.pairs["head"].to_pylist()])
    return bags.select(np.flatnonzero(odd == 0)).compact(), bags.select(np.flatnonzero(odd == 1)).compact()


def figures(model: Model, bags: Bags) -> np.ndarray:
    """AUC, mAP and tail mAP."""
    found = model.evaluate(bags).to_dict()
    return 100 * np.array([found["auc"], found["map"], found["tail_map"]])


def print_row(name: str, values: Any) -> None:
    cells = (value if isinstance(value, str) else f"{value:.1f}" for value in values)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
