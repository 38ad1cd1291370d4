"""How the threads' settings fare on a quiet machine, and beside a program that keeps one core busy."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import tailrex
from speed_rows.bench import NO_PRETRAINING, Bench, apart, count_rows, epoch_seconds, figure, sample, table

SETTINGS = ({}, {"GOMP_SPINCOUNT": "1000"}, {"OMP_NUM_THREADS": "1"})


def threads(bench: Bench) -> str:
    train, lines = sample(bench, "train", bench.size(8192, 300)), []
    for setting in bench.size(SETTINGS, SETTINGS[-1:]):
        with patch.dict(os.environ, setting):
            rates = apart(_rates, train)
        name = " ".join(f"`{key}={value}`" for key, value in setting.items()) or "The default"
        lines.append([name, figure(rates["quiet"]), figure(rates["busy"])])
    return table(["Training `pcnn-att`, sentences/s", "Quiet", "One core busy"], lines)


def _rates(train: Path) -> dict[str, Any]:
    def rate() -> float:
        model = tailrex.train(train, preset="pcnn-att", settings=NO_PRETRAINING, epochs=3, valid_share=0, device="cpu")
        return count_rows(train) / epoch_seconds(model)

    quiet = rate()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            return {"quiet": quiet, "busy": rate()}
        finally:
            other.kill()
