"""Two CPU processes under torchrun against one. They are started once, for all of these tests."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import tailrex
from tailrex.formats.labelled import write_instances
from tests.training import ranks


@pytest.fixture(scope="module")
def inputs(world, materials, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("train", "valid"):
        write_instances(getattr(materials, name).to_instances(), folder / f"{name}.jsonl")
    shutil.copy(world.kg, folder / "kg.tsv")
    shutil.copy(world.entities, folder / "entities.tsv")
    return folder


@pytest.fixture(scope="module")
def pair(inputs, tmp_path_factory):
    out = tmp_path_factory.mktemp("ranks")
    meeting = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *meeting]
    done = subprocess.run(
        [*torchrun, "-m", ranks.__name__, inputs, out],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    first, second = (json.loads((out / f"{rank}.json").read_text()) for rank in range(2))
    return SimpleNamespace(first=first, second=second, out=out, printed=done.stdout)


def test_both_processes_end_with_the_same_weights_and_side_inputs(pair):
    assert pair.first == pair.second and pair.first.keys() >= ranks.CASES.keys()


@pytest.mark.parametrize("name", ranks.CASES)
def test_two_processes_have_the_losses_of_one(name, pair, inputs):
    tolerance = 0.1 if name == "cnn-rl" else 1e-3  # its policy draws at random
    assert pair.first[name]["losses"] == pytest.approx(ranks.train(inputs, name)["losses"], rel=tolerance)


def test_a_stopped_training_resumes_from_the_first_process_s_checkpoint(pair):
    assert pair.first["resumed"] == pair.first["whole"] and pair.printed.count("resuming after epoch 1") == 1


def test_only_the_first_process_writes(pair):
    assert {path.name for path in pair.out.iterdir()} == {"0.json", "1.json", "resumed-0", "model", "curves"}
    assert pair.printed.count("Wrote") == 1 and len(list(pair.out.glob("curves/*/*"))) == 1
    assert tailrex.load(pair.out / "model").preset.encoder == "cnn"


def test_the_group_ends_before_python_does(pair):
    assert pair.printed.count("threads of Gloo at exit: 0") == 2


def test_processes_with_different_input_are_refused(pair):
    assert pair.first["refusal"]["cause"].startswith("1 of 2 processes were given other data")


def test_other_commands_are_refused(monkeypatch):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(sys, "argv", ["tailrex", "demo"])
    with pytest.raises(SystemExit, match="without torchrun"):
        runpy.run_module("tailrex", run_name="__main__")
