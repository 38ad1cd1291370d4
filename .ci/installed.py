"""Install tailrex outside the checkout, with no extra, and run its demo there.

The argument is what pip builds the wheel from: by default the checkout, or a URL such as git+file:///path/to/clone.
Nothing is downloaded. The dependencies that the wheel declares, and only those, are linked from this environment.
"""

import importlib.metadata
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def link_dependencies(site: Path) -> None:
    [own] = importlib.metadata.distributions(path=[str(site)])
    waiting, seen = [(own, "")], set()
    while waiting:
        distribution, extra = waiting.pop()
        for needed in map(Requirement, distribution.requires or ()):
            if needed in seen or (needed.marker and not needed.marker.evaluate({"extra": extra})):
                continue
            seen.add(needed)
            found = importlib.metadata.distribution(needed.name)
            waiting += [(found, name) for name in ("", *needed.extras)]
            for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (site / name).exists():
                    (site / name).symlink_to(found.locate_file(name))


def main(source: str = str(ROOT)) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, source], check=True)
        venv.create(folder / "env", symlinks=True)
        python, command = (folder / "env" / "bin" / name for name in ("python", "tailrex"))
        subprocess.run([*PIP, "--python", python, "install", "--no-deps", *folder.glob("*.whl")], check=True)
        site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "env"}))
        link_dependencies(site)

        files = (path.relative_to(ROOT / "src") for path in (ROOT / "src").rglob("*.*") if path.suffix != ".py")
        if absent := [str(path) for path in files if "__pycache__" not in path.parts and not (site / path).exists()]:
            sys.exit(f"the wheel lacks {', '.join(absent)}")
        subprocess.run([command, "demo", "--out", "demo"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        facts = len((folder / "demo" / "facts.jsonl").read_bytes().splitlines())
        if not facts or not (folder / "demo" / "report.html").is_file():
            sys.exit("the installed demo gave no facts or no report")
        print(f"installed from {source}, the demo found {facts} facts")


if __name__ == "__main__":
    main(*sys.argv[1:])
