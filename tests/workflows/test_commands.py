import json
import subprocess
import sys
from typing import get_args

import pytest
import torch

import tailrex
from tailrex.cli import COMMANDS
from tailrex.nn.tokens import segment_max
from tailrex.systems.settings import Clue
from tests.tiny import TINY


def test_train_predict_and_evaluate(cli, aligned, world, tmp_path):
    model, test = tmp_path / "model", aligned / "test.jsonl"
    sides = ["--kg", world.kg, "--entities", world.entities, "--corpus", world.corpus]
    assert (
        cli(
            "train",
            "--train",
            aligned / "train.jsonl",
            *sides,
            "--preset",
            "pa-trp",
            "--epochs",
            4,
            "--out",
            model,
            tiny=True,
        ).error
        is None
    )
    assert len(tailrex.load(model).record["epochs"]) == 4

    metrics = json.loads(cli("evaluate", model, test, "--json").out)
    assert metrics["auc"] > 0.5 and metrics["shared_pairs"] == 0
    assert json.loads(cli("evaluate", model, aligned / "train.jsonl", "--json").out)["shared_pairs"] > 1000
    assert "Hits@10" in cli("evaluate", model, test, "--protocol", "papers").out

    assert cli("predict", model, test, "--top-k", 2, "--out", tmp_path / "out.jsonl").error is None
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()]
    assert len(rows) == 2 * metrics["pairs"] and all(
        a["score"] >= b["score"] for a, b in zip(rows[::2], rows[1::2], strict=True)
    )
    assert rows == [pytest.approx(row) for row in tailrex.load(model).predict(test, 2).to_pylist()]


def test_predict_needs_no_labels_and_escapes_names(cli, saved, tmp_path):
    marked = {"text": 'a"\\b 北京', "h": {"id": 7, "pos": [0, 4]}, "t": {"id": "NA", "pos": [5, 7]}}
    (tmp_path / "in.jsonl").write_text(json.dumps(marked))
    cli("predict", saved, tmp_path / "in.jsonl", "--top-k", 1, "--out", tmp_path / "out.jsonl")
    written = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert [written[key] for key in ("head", "tail", "head_name", "tail_name")] == ["7", "NA", 'a"\\b', "北京"]
    assert tailrex.load(saved).predict([marked], 1).to_pylist() == [pytest.approx(written)]


def test_an_empty_file_gives_empty_predictions(saved, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    table = tailrex.load(saved).predict(tmp_path / "empty.jsonl")
    assert len(table) == 0 and {"head", "tail", "relation", "score", "text_score"} < set(table.column_names)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--preset", "pa-trp"], "--cooccurrence"),
        (["--preset", "patrp"], "Did you mean 'pa-trp'"),
        (["--preset", "missing.toml"], "missing.toml"),
        (["--set", "dropot=0.1"], "Did you mean 'dropout'"),
        (["--set", "dropout=2"], "dropout = 2"),
        (["--set", "dropout"], "NAME=VALUE"),
        (["--encoder", "x"], "--preset accurate"),
        (["--preset", "accurate", "--encoder", "/no/such/folder"], "cannot be loaded"),
        (["--device", "tpu"], "no device"),
        (["--kg", "missing.tsv"], "missing.tsv"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(arguments, message, cli, aligned, tmp_path):
    assert message in cli("train", "--train", aligned / "valid.jsonl", "--out", tmp_path / "model", *arguments).error
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("relation", "preset", "message"),
    [("NA", "fast", "at least one fact"), ("r", "pa-t", "--entities"), ("r", "dpen", "--entities")],
)
def test_training_names_what_the_data_lacks(relation, preset, message, cli, tmp_path):
    (tmp_path / "in.jsonl").write_text(
        json.dumps({"text": "a b", "h": {"pos": [0, 1]}, "t": {"pos": [2, 3]}, "relation": relation})
    )
    assert message in cli("train", "--train", tmp_path / "in.jsonl", "--preset", preset, "--out", tmp_path / "m").error


def test_a_label_that_the_list_lacks_stops_training(cli, aligned, tmp_path):
    (tmp_path / "rel2id.json").write_text('{"NA": 0, "/people/person/place_of_births": 1}')
    result = cli(
        "train", "--train", aligned / "valid.jsonl", "--relations", tmp_path / "rel2id.json", "--out", tmp_path / "m"
    )
    assert "nearest: '/people/person/place_of_births'" in result.error


def test_an_output_never_replaces_its_input(cli, saved, aligned, world):
    assert "would replace" in cli("predict", saved, aligned / "test.jsonl", "--out", aligned / "test.jsonl").error
    assert "would replace" in cli("extract", saved, "--corpus", world.corpus.parent, "--out", world.corpus).error
    assert "would replace" in cli("predict", saved, aligned / "test.jsonl", "--out", saved / "config.json").error


def test_a_model_cannot_take_the_place_of_the_working_directory(cli, aligned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Give model" in cli("train", "--train", aligned / "valid.jsonl", "--out", ".").error


def test_a_preset_from_toml(aligned, tmp_path):
    (tmp_path / "mine.toml").write_text('base = "cnn-one"\nsides = ["types"]\n')
    model = tailrex.train(aligned / "valid.jsonl", preset=tmp_path / "mine.toml", settings=TINY, epochs=1)
    assert (model.preset.encoder, model.preset.aggregator, list(model.network.readout.sides)) == (
        "cnn",
        "one",
        ["types"],
    )


class MaxOfWords(torch.nn.Module):
    def __init__(self, tokens):
        super().__init__()
        self.tokens, self.size = tokens, 3 * tokens.size

    def forward(self, sentences):
        return segment_max(self.tokens(sentences), sentences, 3)


def test_an_encoder_of_ones_own(aligned, tmp_path):
    test = aligned / "test.jsonl"
    model = tailrex.train(
        aligned / "train.jsonl", tmp_path / "m", preset="pcnn-att", encoder=MaxOfWords, settings=TINY, epochs=3
    )
    assert tailrex.load(tmp_path / "m", encoder=MaxOfWords).evaluate(test).auc == model.evaluate(test).auc > 0.2
    with pytest.raises(tailrex.InputError, match="encoder of your own"):
        tailrex.load(tmp_path / "m")


def test_presets(cli):
    listed = json.loads(cli("presets", "--json").out)
    assert listed["pa-trp"]["sides"] == ["types", "prototypes"] and set(listed["fast"]["clues"]) < set(get_args(Clue))
    assert all(name in cli("presets").out for name in listed)
    assert "dropout = 0.25" in cli("presets", "--settings").out


def test_similar_lists_neighbours_and_the_tree(cli, saved, materials):
    pair = materials.train.pairs.to_pylist()[0]
    found = json.loads(cli("similar", saved, pair["head_name"].upper(), pair["tail"], "--top-k", 3, "--json").out)
    for rows in found.values():
        assert len(rows) == 3 and 1 >= rows[0]["cosine"] >= rows[1]["cosine"] >= rows[2]["cosine"]
    assert (pair["head"], pair["tail"]) not in [(row["head"], row["tail"]) for row in found["pairs"]]
    assert found["pairs"][0]["head_name"] in cli("similar", saved, pair["head"], pair["tail"]).out
    assert "\n  people/person (" in cli("similar", saved, "--tree").out
    assert "knows no entity" in cli("similar", saved, "Nobody", pair["tail"]).error


def test_every_command_has_a_python_twin():
    assert all(callable(getattr(tailrex, name)) for name in COMMANDS)


def test_help_check_and_presets_import_no_torch(aligned):
    script = (
        "import sys, atexit, tailrex.cli; atexit.register(lambda: print('torch' in sys.modules)); tailrex.cli.main()"
    )
    for arguments in (["--help"], ["check", aligned / "test.jsonl"], ["presets"]):
        output = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
        assert output.stdout.endswith("False\n")


def test_an_empty_side_input_is_not_ignored(cli, aligned, tmp_path):
    (tmp_path / "kg.csv").touch()
    assert (
        "kg.csv: this file has no rows"
        in cli("train", "--train", aligned / "valid.jsonl", "--kg", tmp_path / "kg.csv", "--out", tmp_path / "m").error
    )
