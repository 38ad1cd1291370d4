"""Kills, interrupts, a full disk and a second process."""

import errno
import itertools
import json
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tailrex
from tailrex.storage import work_folder
from tailrex.training import loop, optimizers, steps
from tests.tiny import TINY

RESULTS = ("facts.jsonl", "suggested.jsonl", "report.html", "model/weights.safetensors", "model/knowledge.safetensors")


def run_small(folder, out):
    files = {name: Path(folder) / name for name in ("kg.tsv", "corpus.jsonl", "entities.tsv")}
    return tailrex.run(
        files["kg.tsv"],
        files["corpus.jsonl"],
        out,
        entities=files["entities.tsv"],
        preset="fast",
        settings=TINY,
        epochs=2,
    )


def results(out):
    return [(out / name).read_bytes() for name in RESULTS]


@pytest.fixture
def inputs(world, tmp_path):
    (folder := tmp_path / "inputs").mkdir()
    for path in (world.kg, world.entities):
        (folder / path.name).write_bytes(path.read_bytes())
    (folder / "corpus.jsonl").write_bytes(b"\n".join(world.corpus.read_bytes().splitlines()[::12]))
    return folder


def run_in_a_fork(folder, out, fatal_rename=0):
    """The exit code of a run that gets SIGKILL just before the given rename."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    renames = itertools.count(1)

    def kill(event, _):
        if event == "os.rename" and next(renames) == fatal_rename:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(kill)
    run_small(folder, out)
    return os._exit(0)


def kill_at_every_rename(folder, out):
    """Whatever is kept on disk gets there by a rename, so this reaches every state that a kill can leave."""
    run_small(folder, Path(out) / "whole")
    for point in range(1, 100):
        target = Path(out) / str(point)
        if run_in_a_fork(folder, target, point) != -signal.SIGKILL:
            return point - 1
        assert run_in_a_fork(folder, target) == 0
        assert results(target) == results(Path(out) / "whole"), f"differs after a kill at rename {point}"
    raise AssertionError("the run never finished")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_run_killed_anywhere_ends_like_one_that_was_not(inputs, tmp_path):
    script = f"import sys, {__name__} as test; print(test.kill_at_every_rename(*sys.argv[1:]))"
    command = [sys.executable, "-c", script, inputs, tmp_path]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_THREADING_LAYER": "workqueue", "NUMBA_NUM_THREADS": "1"}
    kills = subprocess.check_output(command, cwd=Path(__file__).parents[2], env=one_thread)  # OpenMP cannot fork
    assert int(kills) >= 20


def stop_at_call(monkeypatch, owner, name, number, error):
    calls, original = itertools.count(1), getattr(owner, name)

    def failing(*arguments, **named):
        if next(calls) == number:
            raise error
        return original(*arguments, **named)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize(("preset", "on_torch"), [("lekan", False), ("cnn-rl", False), ("pa-trp", True)])
def test_training_goes_on_after_ctrl_c(preset, on_torch, aligned, tmp_path, monkeypatch, caplog):
    if on_torch:
        monkeypatch.setattr(steps, "optimizer_for", optimizers.TorchOptimizer)

    def train(out):
        options = {"cooccurrence": aligned / "cooccurrence.tsv", "settings": TINY, "epochs": 4}
        return tailrex.train(aligned / "valid.jsonl", tmp_path / out, preset=preset, **options).scores(
            aligned / "test.jsonl"
        )

    whole = train("whole")
    stop_at_call(monkeypatch, loop.Course, "train", 4, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        train("stopped")
    caplog.clear()
    with caplog.at_level(logging.INFO, "tailrex"):
        np.testing.assert_array_equal(train("stopped"), whole)
    assert "resuming after epoch" in caplog.text and "epoch 2 of" not in caplog.text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["stopped", "whole"]


def test_a_full_disk_keeps_earlier_output_and_changed_input_is_never_resumed(inputs, tmp_path, monkeypatch):
    out, corpus = tmp_path / "out", inputs / "corpus.jsonl"
    run_small(inputs, out)
    before = results(out)
    stop_at_call(monkeypatch, Path, "write_text", 5, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(OSError, match="No space"):
        run_small(inputs, out)
    assert results(out) == before and json.loads((out / "metrics.json").read_bytes())

    times = corpus.stat()
    corpus.write_bytes(corpus.read_bytes().replace(b" born ", b" seen "))
    os.utime(corpus, ns=(times.st_atime_ns, times.st_mtime_ns))
    run_small(inputs, out)
    run_small(inputs, tmp_path / "fresh")
    assert results(out) == results(tmp_path / "fresh") != before


def test_a_second_run_on_a_folder_is_refused(inputs, tmp_path):
    with work_folder(tmp_path / "out" / ".tailrex-work") as work:
        with pytest.raises(tailrex.InputError, match="another tailrex"):
            run_small(inputs, tmp_path / "out")
        assert work.is_dir()


def test_a_mistake_leaves_no_folder(inputs, tmp_path):
    (inputs / "corpus.jsonl").write_text('{"text": "Nothing here."}')
    with pytest.raises(tailrex.InputError, match="mention finding"):
        run_small(inputs, tmp_path / "new" / "out")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_mistake_keeps_work_to_resume_from(threads, use_threads, inputs, tmp_path, monkeypatch):
    use_threads(threads)
    stop_at_call(monkeypatch, loop.Course, "conclude", 2, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        run_small(inputs, tmp_path / "out")
    kept = set((tmp_path / "out").rglob("member-*"))
    with pytest.raises(tailrex.InputError):
        run_small(tmp_path / "typo", tmp_path / "out")
    assert kept and kept == set((tmp_path / "out").rglob("member-*"))


def test_results_inside_the_corpus_folder_are_not_read_as_text(inputs, tmp_path):
    (tmp_path / "text").mkdir()
    (inputs / "corpus.jsonl").rename(tmp_path / "text" / "corpus.jsonl")
    arguments = inputs / "kg.tsv", tmp_path / "text", tmp_path / "text" / "out", inputs / "entities.tsv"
    assert tailrex.align(*arguments).summary == tailrex.align(*arguments).summary
