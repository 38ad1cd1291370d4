"""No command replaces a file that tailrex did not write, and none leaves its scratch behind."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import tailrex
from tailrex.corpus.discovery import Discoverer
from tailrex.corpus.text import Text
from tailrex.corpus.words import Usage, kept_words
from tailrex.data.entities import extended_entities
from tailrex.formats.graph import read_entities
from tailrex.storage import OutputFile, OutputFolder, WholeFolder, ownership, temporary_folder
from tests.corpus.tables import documents, entities, triples
from tests.report.samples import fact

MINE = "head,relation,tail\na,r,b\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("given.jsonl").write_text(json.dumps(fact()))


@pytest.fixture
def fill(saved, aligned, world):
    """Puts small inputs into a command line."""
    Path("text.jsonl").write_bytes(b"\n".join(world.corpus.read_bytes().splitlines()[::40]))
    Path("pairs.jsonl").write_bytes(b"\n".join((aligned / "valid.jsonl").read_bytes().splitlines()[:40]))
    return lambda line: line.format(model=saved, kg=world.kg, entities=world.entities).split()


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("export given.jsonl --out out/a.csv", "a.csv"),
        ("export given.jsonl --out out --format neo4j", "nodes.csv"),
        ("convert pairs.jsonl --out out/a.parquet", "a.parquet"),
        ("predict {model} pairs.jsonl --out out/a.jsonl", "a.jsonl"),
        ("extract {model} --corpus text.jsonl --out out/a.jsonl", "a.jsonl"),
        ("extract {model} --corpus text.jsonl --out b.jsonl --suggested out/a.jsonl", "a.jsonl"),
        ("align --kg {kg} --entities {entities} --corpus text.jsonl --out out", "train.jsonl"),
        ("train --train pairs.jsonl --preset mintz --epochs 1 --out out", "config.json"),
    ],
)
def test_only_force_replaces_a_file_of_the_users(cli, fill, line, file):
    Path("out").mkdir()
    (path := Path("out", file)).write_text(MINE)
    assert "add --force" in cli(*fill(line)).error and path.read_text() == MINE
    Path("out/notes.txt").write_text(MINE)
    assert not cli(*fill(line), "--force").error and path.read_bytes() != MINE.encode()
    Path("out/notes.txt").rename("notes.txt")
    assert not cli(*fill(line)).error
    path.write_bytes(edited := path.read_bytes().replace(b'"seed": 0', b'"seed": 1') + b"\n")
    assert f"{path}: tailrex did not write" in cli(*fill(line)).error and path.read_bytes() == edited
    assert not list(Path().rglob(".tailrex-*.*o*k"))


def test_force_never_replaces_an_input(cli):
    Path("sheet.csv").write_text("head,relation,tail,verdict\na,r,b,no\n")
    error = cli(
        "export", "given.jsonl", "--feedback", "sheet.csv@decision=verdict", "--out", "sheet.csv", "--force"
    ).error
    assert "would replace this input" in error


def test_a_copy_is_the_users_and_an_empty_file_is_nobodys():
    Path("a.csv").touch()
    tailrex.export("given.jsonl", "a.csv")
    with pytest.raises(tailrex.InputError, match="did not write"):
        tailrex.export("given.jsonl", shutil.copy("a.csv", "backup.csv"))


def test_a_file_that_appears_during_the_work_is_kept():
    with pytest.raises(tailrex.InputError, match="did not write"), OutputFile("a.txt").writing() as scratch:
        scratch.write_text("ours")
        Path("a.txt").write_text(MINE)
    assert Path("a.txt").read_text() == MINE


def test_a_cache_that_cannot_be_written_costs_only_the_record(monkeypatch, caplog):
    monkeypatch.setattr(ownership, "cache_folder", lambda: Path("given.jsonl"))
    assert tailrex.export("given.jsonl", "a.csv") == 1
    assert "will need --force" in caplog.text


def test_lone_files_and_folders_know_each_others_work():
    for text in ("one", "two"):
        with OutputFolder("out", ["a.txt"]).writing() as (scratch, _):
            (scratch / "a.txt").write_text(text)
        with OutputFile("out/a.txt").writing() as scratch:
            scratch.write_text(text.upper())
    assert Path("out/a.txt").read_text() == "TWO"


def test_force_keeps_the_users_other_files_in_sub_folders():
    def write(name, force):
        with WholeFolder(
            "out", lambda _: {"sub/old": [ownership.checksum(Path("given.jsonl"))]}, force
        ).writing() as new:
            (new / "sub").mkdir()
            shutil.copy("given.jsonl", new / "sub" / name)

    write("old", force=False)
    Path("out/sub/mine").write_text(MINE)
    with pytest.raises(tailrex.InputError, match="mine: tailrex did not write"):
        write("new", force=False)
    write("new", force=True)
    assert sorted(path.name for path in Path("out/sub").iterdir()) == ["mine", "new"]


def test_what_a_kill_left_goes_and_what_is_in_use_stays(tmp_path):
    (parent := tmp_path / "scratch").mkdir()
    script = (
        "import os, pathlib, sys, tailrex.storage as s\nwith s.temporary_folder(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, parent], check=True)
    (left,) = parent.glob("*.work")
    with temporary_folder(parent) as first, temporary_folder(parent):
        assert first.is_dir() and not left.exists()
    assert not list(parent.iterdir())


def test_a_request_to_stop_clears_up_at_once(cli, monkeypatch):
    monkeypatch.setattr("tailrex.workflows.export.write_csv", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert cli("export", "given.jsonl", "--out", "a.csv").error == 128 + signal.SIGTERM
    assert [path.name for path in Path().iterdir()] == ["given.jsonl"]


def test_given_entities_add_to_the_names_that_a_model_has():
    Path("known.tsv").write_text("id\tname\taliases\na\tAda Byron\tAda\nb\tBob\tBobby\nc\tc\t\n")
    Path("given.tsv").write_text("id\tname\taliases\nd\tDee\t\na\tAda Lovelace\tCountess\nc\tCy\t\n")
    merged = extended_entities(read_entities("known.tsv"), read_entities("given.tsv"))
    assert {row["name"]: row["aliases"] for row in merged.to_pylist()} == {
        "Dee": [],
        "Ada Lovelace": ["Countess", "Ada Byron", "Ada"],
        "Cy": [],
        "Bob": ["Bobby"],
    }


@pytest.mark.parametrize("is_kept", [False, True])
def test_the_names_in_a_text_do_not_depend_on_its_batch(is_kept):
    text, prose = "Crash barriers held in Oslo.", "They heard a crash. A loud crash came. One more crash followed."
    words = kept_words(Usage.of(Text.of(pa.array([prose]))).to_arrays()) if is_kept else None
    find = Discoverer(entities("Crash", "Oslo"), triples(), words=words)
    found = [len(find(documents(*batch)).candidates) for batch in ([text], [text, prose])]
    assert found == ([0, 0] if is_kept else [2, 2])


def test_a_model_keeps_the_ordinary_words_of_its_corpus(demo):
    assert len(tailrex.load(demo.folder / "model").words.ordinary) > 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([None], "the text is of type NoneType"),
        ([b"Text."], "the text is of type bytes"),
        ([{"text": "Text."}], "the text is of type dict"),
        ([pd.DataFrame({"text": ["Text."]})], "the text is of type DataFrame"),
        ([["Text.", float("nan")]], "text 1 is of type float"),
        (["One.", "Two."], "several texts as one list"),
    ],
)
def test_a_wrong_argument_of_extract_is_named(trained, arguments, message):
    with pytest.raises(tailrex.InputError, match=message):
        trained("pa-trp").extract(*arguments)
