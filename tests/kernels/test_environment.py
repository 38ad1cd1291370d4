"""What the kernels and the command need of the machine. Each test runs in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tailrex

USE_A_KERNEL = """
import importlib, json, pathlib
import numba, tailrex
from tailrex.kernels.simd import aligned

package, caches = pathlib.Path(tailrex.__file__).parent, {}
for path in package.rglob("*.py"):
    if "@njit" in path.read_text(encoding="utf-8"):
        module = importlib.import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
        for name, value in vars(module).items():
            if isinstance(value, numba.core.dispatcher.Dispatcher):
                caches[f"{module.__name__}.{name}"] = value.stats.cache_path
aligned(1)
print(json.dumps({"package": str(package), "caches": caches, "hits": sum(aligned.stats.cache_hits.values())}))
"""

COUNT_THREADS = """
import json, os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
import numba, pyarrow, torch
from tailrex.kernels.threads import share_threads
print(json.dumps([share_threads(), torch.get_num_threads(), numba.get_num_threads(), pyarrow.cpu_count()]))
"""

SCORE_AND_COUNT = """
import sys, numba, tailrex, torch
tailrex.load(sys.argv[1]).scores(sys.argv[2])
print([torch.get_num_threads(), numba.get_num_threads()])
"""

LIST_IMPORTS = """
import atexit, json, sys
from tailrex.cli import main
atexit.register(lambda: print(json.dumps(list(sys.modules))))
main()
"""


def run(program, *arguments, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "MKL_", "NUMBA_"))}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    output = subprocess.run(command, env=kept | variables, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output.splitlines()[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache is moved by XDG_CACHE_HOME")
def test_kernels_are_cached_for_the_user_when_the_package_cannot_be_written(tmp_path):
    package, cache = tmp_path / "site" / "tailrex", tmp_path / "cache"
    shutil.copytree(Path(tailrex.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()  # a file in its place stops root too, which permissions would not
    first, second = (run(USE_A_KERNEL, PYTHONPATH=str(package.parent), XDG_CACHE_HOME=str(cache)) for _ in range(2))
    assert first["package"] == str(package) and "tailrex.kernels.piecewise.forward" in first["caches"]
    assert [name for name, path in first["caches"].items() if not Path(path or "").is_relative_to(cache)] == []
    assert (first["hits"], second["hits"]) == (0, 1)


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs cores to give up")
def test_threads_follow_the_affinity():
    assert run(COUNT_THREADS, 1) == [1, 1, 1, 1]


def test_a_users_limit_on_threads_outlasts_the_first_kernel():
    fixtures = Path(__file__).parents[1] / "fixtures"
    given = fixtures / "format-2" / "fast", fixtures / "format-1" / "pairs.jsonl"
    assert run(SCORE_AND_COUNT, *given, OMP_NUM_THREADS="1", NUMBA_NUM_THREADS="2") == [1, 1]


@pytest.mark.parametrize("verb", ["--help", "check"])
def test_light_commands_import_no_torch(verb):
    file = [Path(__file__).parent.parent / "fixtures" / "format-1" / "pairs.jsonl"] * (verb == "check")
    modules = run(LIST_IMPORTS, verb, *file)
    assert "tailrex.cli.check" in modules and "torch" not in modules


SCORE_ON_THREADS = """
import sys, numba, tailrex
from concurrent.futures import ThreadPoolExecutor

model, row = tailrex.load(sys.argv[1]), {"text": "Ada was born in Oslo.", "head": "Ada", "tail": "Oslo"}
with ThreadPoolExecutor(4) as pool:
    print(len(set(pool.map(model.infer, [row] * 300))), numba.threading_layer())
"""


def test_threads_may_score_at_once_where_numba_has_only_its_own_pool():
    stored = Path(__file__).parents[1] / "fixtures" / "format-2" / "fast"
    environment = os.environ | {"NUMBA_THREADING_LAYER": "workqueue", "OMP_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", SCORE_ON_THREADS, stored], env=environment, text=True)
    assert printed.split() == ["1", "workqueue"]
