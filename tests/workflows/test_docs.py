"""The manual's examples, run at a tiny size on files of the names that they use."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tailrex import systems
from tailrex.formats.labelled import read_bags
from tailrex.report import figures
from tailrex.workflows.datasets import DATASETS
from tests.tiny import TINY

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    "docs/commands.md",
    "docs/training.md",
    "docs/datasets.md",
    "docs/python.md",
    "docs/opennre.md",
    "docs/tutorial.md",
]


@pytest.fixture
def desk(world, aligned, tmp_path, monkeypatch):
    short = TINY | {"epochs": 1, "min_steps": 0, "batch_bags": 64, "word_budget": 1}
    presets = {name: systems.changed(preset, short) for name, preset in systems.built_in().items()}
    monkeypatch.setattr(
        systems, "built_in", lambda: presets | {"fast": systems.changed(presets["fast"], {"epochs": 8})}
    )
    for name in [name for name in vars(figures) if name.startswith("plot_")]:  # drawing has tests of its own
        monkeypatch.setattr(figures, name, lambda *given, **_: given[-1].parent.mkdir(exist_ok=True))
    monkeypatch.chdir(tmp_path)
    for path in (world.kg, world.entities, world.corpus):
        shutil.copy(path, tmp_path)
    (tmp_path / "wikipedia").mkdir()
    shutil.copy(world.corpus, "wikipedia")
    Path("facts.csv").write_text(world.kg.read_text("utf-8").replace("\t", ","), "utf-8")
    Path("articles").mkdir()
    for index, line in enumerate(world.corpus.read_text("utf-8").splitlines()):
        Path(f"articles/{index}.txt").write_text(json.loads(line)["text"], "utf-8")
    decided = [fact | {"decision": "accept"} for fact in world.withheld[:20].to_pylist()]
    Path("decisions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in decided))
    relations = ["NA", *read_bags(aligned / "train.jsonl").support]
    for name in [
        "train.jsonl",
        "test.jsonl",
        *(f"data/{key}/{file}" for key in DATASETS for file in DATASETS[key].files),
    ]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        rows = (aligned / ("valid.jsonl" if "train" in name else "test.jsonl")).read_bytes()
        Path(name).write_bytes(json.dumps({r: n for n, r in enumerate(relations)}).encode() if "2id" in name else rows)


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.usefixtures("desk", "cue_reader")
def test_examples_run(page, cli):
    blocks, ran = re.findall(r"```(sh|python|toml)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL), 0
    for language, text in blocks:
        if language == "python":
            exec(text, {})
        elif language == "toml":
            Path("mine.toml").write_text(text)
            assert systems.find("mine.toml") != systems.find("lekan")
        for line in text.replace("\\\n", "").replace("--seeds 5", "").splitlines():
            if language == "sh" and line.startswith("tailrex "):
                assert cli(*shlex.split(line, comments=True)[1:]).error is None, line
                ran += 1
    assert ran


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
