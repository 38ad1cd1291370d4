import logging
import sys
from types import SimpleNamespace

import pytest

import tailrex
from tailrex.cli import main
from tailrex.workflows.demo import NOTE
from tests.tiny import TINY


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process. An uncaught exception fails the test, as a traceback would fail a user."""

    def run(*arguments, tiny=False):
        settings = [text for name, value in TINY.items() for text in ("--set", f"{name}={value}")] * tiny
        monkeypatch.setattr(sys, "argv", ["tailrex", *map(str, arguments), *settings])
        monkeypatch.setattr(logging.getLogger("tailrex"), "handlers", [])
        with pytest.raises(SystemExit) as stop:
            main()
        return SimpleNamespace(error=stop.value.code or None, out=capsys.readouterr().out)

    yield run
    logging.getLogger("tailrex").setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def aligned(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aligned")
    tailrex.align(world.kg, world.corpus, folder, world.entities)
    return folder


@pytest.fixture(scope="session")
def demo(world, tmp_path_factory):
    """A run of `fast` on the demo's world."""
    folder = tmp_path_factory.mktemp("demo")
    options = {"entities": world.entities, "relations": world.relations, "preset": "fast", "note": NOTE}
    result = tailrex.run(world.kg, world.corpus, folder, **options)
    return SimpleNamespace(folder=folder, result=result)


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    trained("pa-trp").save(folder)
    return folder
