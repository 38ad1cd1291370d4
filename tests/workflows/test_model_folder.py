import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

import tailrex
from tailrex.storage import OutputFolder
from tailrex.workflows import model_folder
from tailrex.workflows.model_card import model_card

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_model_is_json_and_safetensors(folder):
    assert {path.suffix for path in folder.iterdir() if path.name != "README.md"} == {".json", ".safetensors"}


def test_the_card_has_front_matter_and_says_what_the_folder_discloses(folder):
    card, knowledge = ModelCard.load(folder / "README.md"), tailrex.load(folder).knowledge
    assert card.data.library_name == "tailrex"
    assert f"{len(knowledge.arrays['known']):,} facts" in card.text
    assert f"{len(knowledge.entities):,} entities" in card.text
    assert all(relation in card.text for relation in knowledge.relations[1:])


def test_names_stay_text_in_the_card(trained):
    model = trained("pa-trp")
    names = ["<img src=x>", "a\n\n# [link](x)", "```\r---\rlicense: mit", "$$x$$ {0} | b"]
    knowledge = replace(model.knowledge, relations=["NA", *names])
    text = model_card(model.preset.model_copy(update={"description": names[1]}), knowledge, {})
    blocks = "".join(token.content for token in MarkdownIt().parse(text) if token.type == "code_block")
    assert [blocks.count(" ".join(name.splitlines())) for name in names] == [1, 2, 1, 1]
    assert ModelCard(text).data.license is None


def test_an_edited_card_neither_damages_the_model_nor_is_lost(folder):
    (folder / "README.md").write_text("mine")
    model = tailrex.load(folder)
    with pytest.raises(tailrex.InputError, match=r"README\.md: tailrex did not write"):
        model.save(folder)
    assert (folder / "README.md").read_text() == "mine"
    (folder / "README.md").unlink()
    tailrex.load(folder).save(folder)
    assert "library_name" in (folder / "README.md").read_text()


def test_a_model_of_format_1_is_replaced_unless_it_has_a_readme(tmp_path):
    old = shutil.copytree(FIXTURES / "format-1" / "lekan", tmp_path / "old")
    (old / "README.md").write_text("mine")
    with pytest.raises(tailrex.InputError, match=r"README\.md: tailrex did not write"):
        tailrex.load(old).save(old)
    (old / "README.md").unlink()
    tailrex.load(old).save(old)
    assert json.loads((old / "config.json").read_bytes())["format_version"] == 2


@pytest.mark.parametrize("name", ["config.json", "labels.json", "weights.safetensors"])
def test_a_damaged_file_is_named(name, folder):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(tailrex.InputError, match=f"{name}: the model is damaged"):
        tailrex.load(folder)


def test_a_newer_format_is_named(folder):
    (folder / "config.json").write_text(json.dumps({"format_version": model_folder.FORMAT + 1}))
    with pytest.raises(tailrex.InputError, match="Upgrade tailrex"):
        tailrex.load(folder)


def test_a_run_folder_points_to_its_model(folder):
    with pytest.raises(tailrex.InputError, match=f"Give {folder}"):
        tailrex.load(folder.parent)


def test_saving_replaces_a_model_but_nothing_else(folder, trained):
    trained("mintz").save(folder)
    assert tailrex.load(folder).preset.encoder == "lexical"
    (folder / "notes.txt").write_text("mine")
    before = contents(folder.parent)
    with pytest.raises(tailrex.InputError, match=r"notes\.txt"):
        trained("pa-trp").save(folder)
    assert contents(folder.parent) == before


def test_a_failed_save_leaves_the_earlier_model_whole(folder, trained, monkeypatch):
    before = contents(folder.parent)

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(OSError, match="No space"):
        trained("mintz").save(folder)
    assert contents(folder.parent) == before


def write_outputs(folder, text, interrupt=False):
    with OutputFolder(folder, ["a.txt", "sub"]).writing() as (scratch, _):
        (scratch / "sub").mkdir()
        (scratch / "a.txt").write_text(text)
        if interrupt:
            raise KeyboardInterrupt
        (scratch / "sub" / text).write_text(text)


def test_outputs_replace_their_own_files_together_or_not_at_all(tmp_path):
    write_outputs(tmp_path, "one")
    write_outputs(tmp_path, "two")
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write_outputs(tmp_path, "three", interrupt=True)
    assert before.items() <= contents(tmp_path).items()
    assert [path.name for path in (tmp_path / "sub").iterdir()] == ["two"] == [(tmp_path / "a.txt").read_text()]


@pytest.mark.parametrize("name", ["a.txt", "sub/mine"])
def test_outputs_refuse_a_file_that_the_user_wrote_or_changed(name, tmp_path):
    write_outputs(tmp_path, "one")
    (tmp_path / name).write_text("eno")
    with pytest.raises(tailrex.InputError, match="did not write this file"):
        write_outputs(tmp_path, "two")
    assert (tmp_path / name).read_text() == "eno"


@pytest.mark.parametrize(
    ("version", "preset"), [(1, "fast"), (1, "pa-trp"), (1, "lekan"), (2, "fast"), (2, "accurate")]
)
def test_a_stored_model_keeps_its_scores(version, preset):
    """Never make these folders again: they stand for the models that users have stored."""
    fixture = FIXTURES / f"format-{version}"
    rows = tailrex.load(fixture / preset).predict(fixture / "pairs.jsonl", 0).to_pylist()
    expected = json.loads((fixture / "scores.json").read_bytes())[preset]
    found = [[row["head"], row["relation"], row["score"], row["text_score"]] for row in rows]
    assert found == [pytest.approx(row, abs=1e-5) for row in expected]


def test_a_model_of_format_2_keeps_what_was_fitted_and_decided():
    model, pairs = tailrex.load(FIXTURES / "format-2" / "fast"), FIXTURES / "format-2" / "pairs.jsonl"
    assert model.knowledge.arrays["implications"][:, 2].any() and model.knowledge.added == ["visited"]
    rows = model.predict(pairs, 0)
    assert sorted(filter(None, model.knowledge.decisions_on(rows))) == [-1, 1]
    assert 0 < len(model.predict(pairs, 0, precision=0.5)) < len(rows)
