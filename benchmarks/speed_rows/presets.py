"""The training and scoring rates of every preset without a transformer, beside those of `pcnn-att`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from common import side_inputs

import tailrex
from speed_rows.bench import (
    NO_PRETRAINING,
    Bench,
    count_rows,
    epoch_seconds,
    figure,
    quickest,
    sample,
    table,
    times,
)
from tailrex import systems
from tailrex.progress import Stopwatch
from tailrex.workflows.materials import SideInputs, read_materials
from tailrex.workflows.train import fit_model

RECURRENT = ("gru", "bgwa")
OTHERS = ("fast", "pa-trp", "lekan")
ROUNDS = 3
"""These and `pcnn-att` take turns, and each keeps its best rates, since a shared machine's speed drifts."""


def presets(bench: Bench) -> str:
    names = dict.fromkeys(["pcnn-att", *bench.size(tailrex.presets(), [*OTHERS, "gru-att"])])
    chosen = {name: systems.resolve(name, NO_PRETRAINING, None) for name in names}
    rates = {}
    for recurrent, pairs in ((False, bench.size(32_768, 300)), (True, bench.size(2048, 100))):
        train, valid = sample(bench, "train", pairs), sample(bench, "valid", pairs // 3)
        sides = side_inputs(bench.data, "wikifb") | {"corpus": None, "relations": bench.wikifb / "rel2id.json"}
        materials = read_materials(train, None, SideInputs(**sides), 0, valid_share=0)
        for name in [*chosen, *["pcnn-att", *OTHERS] * bench.size(ROUNDS - 1, 0)]:
            if not (preset := chosen[name]).takes_encoder and (preset.encoder in RECURRENT) == recurrent:
                cached = replace(materials, cache=bench.folder / "cache")
                model = fit_model(cached, preset, 0, torch.device("cpu"), Stopwatch(), epochs=2)
                rates[name] = best(rates_of(model, train, valid), rates.get(name))
    lines = ([f"`{name}`", *beside(own, rates["pcnn-att"])] for name, own in rates.items())
    return table(["Preset", "Training, sentences/s", "Time", "Scoring, sentences/s", "Time"], lines)


def rates_of(model: Any, train: Path, scored: Path) -> tuple[float, float]:
    """Rows a second in training, and from a file to each pair's best relations."""
    return count_rows(train) / epoch_seconds(model), count_rows(scored) / quickest(model.predict, scored)


def best(rates: tuple[float, float], earlier: tuple[float, float] | None) -> tuple[float, float]:
    return rates if earlier is None else (max(rates[0], earlier[0]), max(rates[1], earlier[1]))


def beside(rates: tuple[float, float], plain: tuple[float, float]) -> list[str]:
    """Each rate, and its time as a multiple of the plain one's."""
    return [cell for own, other in zip(rates, plain, strict=True) for cell in (figure(own), times(other / own))]
