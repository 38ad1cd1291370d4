import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tailrex import InputError
from tailrex.formats.documents import read_documents

ROOT = Path(__file__).parents[1]


def test_each_extra_is_in_all_and_is_asked_for_by_name():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    extras = sorted(declared.keys() - {"all", "dev"})
    assert declared["all"] == [f"tailrex[{','.join(extras)}]"]
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert sorted(set(re.findall(r'library\(\s*"[\w.]+",\s*"(\w+)"', source))) == extras


@pytest.mark.parametrize(("name", "module"), [("a.html", "selectolax.lexbor"), ("a.pdf", "pypdfium2")])
def test_the_extra_for_documents_is_named(name, module, tmp_path, monkeypatch):
    (tmp_path / name).write_text("%PDF-1.4" if "pdf" in name else "<html><p>Text.</p></html>")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"{name}: .* 'tailrex\[documents\]'"):
        list(read_documents(tmp_path / name))


def test_the_shell_completes_options_without_importing_pytorch():
    asked = {"_TAILREX_COMPLETE": "complete_bash", "COMP_WORDS": "tailrex serve model --max-q", "COMP_CWORD": "3"}
    environment = os.environ | asked | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([Path(sys.executable).with_name("tailrex")], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["--max-queue"]
    assert {"typer", "torch"} & set(done.stderr.split()) == {"typer"}
