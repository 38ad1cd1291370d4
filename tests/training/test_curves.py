import sys

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tailrex
from tailrex import systems
from tailrex.progress import Stopwatch
from tailrex.training.steps import Stepper
from tailrex.workflows.train import fit_model
from tests.tiny import TINY


def train(materials, name, folder, **options):
    preset = systems.resolve(name, TINY)
    return fit_model(materials, preset, 0, torch.device("cpu"), Stopwatch(), 2, tensorboard=folder, **options)


def read(run):
    events = EventAccumulator(str(run)).Reload()
    return {tag: {point.step: point.value for point in events.Scalars(tag)} for tag in events.Tags()["scalars"]}


@pytest.mark.parametrize(("name", "runs"), [("fast", ["member-1", "member-2"]), ("lekan", ["network", "pretraining"])])
def test_each_member_and_stage_has_the_curves_of_its_record(name, runs, materials, tmp_path, monkeypatch):
    monkeypatch.setattr(Stepper, "look_every", 2)
    first, second = train(materials, name, tmp_path).record["epochs"][:2]
    assert sorted(path.name for path in tmp_path.iterdir()) == runs
    curves, ends = read(tmp_path / runs[0]), {first["sentences"]: first, 2 * first["sentences"]: second}
    for tag, field in (("epoch_loss", "loss"), ("validation_auc", "valid_auc")):
        assert curves[tag] == pytest.approx({at: epoch[field] for at, epoch in ends.items()})
    assert curves["sentences_per_second"][first["sentences"]] == pytest.approx(first["sentences"] / first["seconds"])
    rates = list(curves["learning_rate"].values())
    assert len(rates) == len(curves["loss"]) > 4 and rates == sorted(rates, reverse=True)
    assert read(tmp_path / runs[1])["epoch_loss"]


def test_a_finished_stage_keeps_its_curves_when_training_resumes(materials, tmp_path):
    train(materials, "pcnn-att", tmp_path / "curves", work=tmp_path)
    before = read(tmp_path / "curves" / "network")
    train(materials, "pcnn-att", tmp_path / "curves", work=tmp_path)
    assert read(tmp_path / "curves" / "network") == before and len(before["epoch_loss"]) == 2


def test_a_folder_that_cannot_take_curves_is_refused_before_reading(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    for folder, cause in (("file", "this is a file"), ("model/curves", "would replace the curves")):
        with pytest.raises(tailrex.InputError, match=cause):
            tailrex.train("absent.jsonl", tmp_path / "model", tensorboard=tmp_path / folder)
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    with pytest.raises(tailrex.InputError, match=r"tailrex\[tensorboard\]"):
        tailrex.train("absent.jsonl", tensorboard=tmp_path)
