"""What the benchmark scripts share."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
TAILREX = Path(sys.executable).with_name("tailrex")


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, default=HERE.parent.parent / "shared" / "data", help="the data sets")
    arguments.add_argument("--out", type=Path, default=Path("out"), help="where to keep models and results")
    return arguments


def side_inputs(data: Path, name: str) -> dict[str, Path]:
    """Every side input that a data set has, by the name of its option."""
    files = {
        "wikifb": {
            "kg": "kg.tsv.xz",
            "entities": "entities.tsv",
            "cooccurrence": "cooccurrence.tsv.xz",
            "corpus": "corpus.jsonl.xz",
        },
        "redocred": {"relations": "relations.tsv"},
    }
    return {option: data / name / file for option, file in files[name].items()}


def options(values: dict[str, object]) -> list[str]:
    return [text for name, value in values.items() for text in (f"--{name}", str(value))]


def run_peer(script: str, *arguments: object) -> dict[str, Any]:
    """Run a script of `peers/`, which prints one JSON line, in an environment that follows `peers/requirements.txt`."""
    environment, requirements = HERE.parent / ".venv-peers", HERE / "peers" / "requirements.txt"
    python, installed = environment / "bin" / "python", environment / "installed"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        pinned = ["--constraint", HERE.parent / "constraints.txt", "--requirement", requirements]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pinned], check=True)
        installed.write_text(requirements.read_text())
    command = [python, HERE / "peers" / script, *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])
