"""Imports follow the table in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "tailrex"
SHARED = {"errors", "extras", "progress", "storage", "urls", "checkpoints", "__version__"}


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from re.findall(r"^tailrex\.(\w+)", "\n".join(prefix + each.name for each in node.names), re.M)


def test_a_package_imports_only_from_those_above_it():
    table = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    order = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`.*?) \|", table, re.M)))
    wrong = []
    for file in SOURCE.rglob("*.py"):
        package = file.relative_to(SOURCE).parts[0].removesuffix(".py")
        if not package.startswith("__"):
            allowed = SHARED | set(order[: order.index("data" if package in SHARED else package) + 1])
            wrong += [(str(file.relative_to(SOURCE)), name) for name in imported(file) if name not in allowed]
    assert not wrong
