"""What `test_parallel.py` runs in one process, and under torchrun in two: `ranks.py WORLD OUT`."""

import atexit
import json
import logging
import sys
from pathlib import Path
from unittest import mock

import tailrex
from tailrex.checkpoints import fingerprint
from tailrex.cli import build_app
from tailrex.training import state, team
from tests.tiny import TINY

SETTINGS = TINY | {"dropout": 0, "na_query": "own", "word_budget": 1, "samples_per_edge": 1}
CASES = {
    "pcnn-att": {"class_weight_power": 0.5},
    "uneven": {"batch_tokens": 60},  # many steps have one bag, which leaves a process without any
    "fast": {},
    "lekan": {},
    "dsgan": {},
    "cnn-rl": {},
    "multir": {},
}


def train(folder, name, out=None, **options):
    settings = SETTINGS | CASES[name] | options.pop("settings", {})
    sides = {"kg": folder / "kg.tsv", "entities": folder / "entities.tsv"} if name in ("fast", "lekan") else {}
    preset = "pcnn-att" if name == "uneven" else name
    files = {"train": folder / "train.jsonl", "valid": folder / "valid.jsonl", "out": out}
    # Draws that depend on the size of a process's batch are switched off, as are products in bfloat16.
    with (
        mock.patch("tailrex.training.objectives._HIDDEN_ENTITIES", 0),
        mock.patch("tailrex.nn.devices.has_bfloat16", lambda _: False),
    ):
        model = tailrex.train(**files, preset=preset, settings=settings, epochs=2, device="cpu", **sides, **options)
    weights = {name: values.numpy() for name, values in model.network.state_dict().items()}
    losses = [epoch["loss"] for epoch in model.record["epochs"]]
    return {"losses": losses, "key": fingerprint(weights, model.knowledge.arrays)}


def stopped_and_resumed(folder, out):
    record, noisy = state.State.record, {"settings": {"dropout": 0.25}}

    def stop_in_second_epoch(self, epoch):
        if self.history:
            raise KeyboardInterrupt
        record(self, epoch)

    try:
        with mock.patch.object(state.State, "record", stop_in_second_epoch):
            train(folder, "pcnn-att", out, **noisy)
    except KeyboardInterrupt:
        return {"resumed": train(folder, "pcnn-att", out, **noisy), "whole": train(folder, "pcnn-att", **noisy)}


def print_gloo_threads():
    names = (path.read_text() for path in Path("/proc/self/task").glob("*/comm"))
    sys.stdout.write(f"threads of Gloo at exit: {sum('gloo' in name for name in names)}\n")


def main(folder, out):
    atexit.register(print_gloo_threads)  # the first hook runs last
    results = {name: train(folder, name) for name in CASES}
    logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
    results |= stopped_and_resumed(folder, out / f"resumed-{team.rank()}")  # as on machines without a common disk
    try:
        train(folder, "pcnn-att", seed=team.rank())
    except tailrex.InputError as error:
        results["refusal"] = {"cause": error.cause}
    (out / f"{team.rank()}.json").write_text(json.dumps(results))
    files = ["--train", folder / "train.jsonl", "--out", out / "model", "--tensorboard", out / "curves"]
    build_app()(["train", *map(str, files), "--preset", "cnn-one", "--epochs", "1", "--set", "word_budget=1"])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
