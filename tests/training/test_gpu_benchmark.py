"""The script that checks the GPU path, at the tiny size of `--device cpu`."""

import lzma
import runpy
import sys
from pathlib import Path

from pyarrow import csv

from tailrex.formats.labelled import write_instances
from tests.interpreter import needs_interpreter, triton_device  # noqa: F401

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@needs_interpreter
def test_the_benchmark_runs_every_check(triton_device, world, materials, tmp_path, monkeypatch, capsys, caplog):  # noqa: F811
    (data := tmp_path / "wikifb").mkdir()
    for name in ("train", "valid"):
        write_instances(getattr(materials, name).to_instances(), data / f"{name}.jsonl")
    csv.write_csv(materials.cooccurrence, data / "cooccurrence.tsv", csv.WriteOptions(delimiter="\t"))
    for path in [*data.iterdir(), world.kg]:
        (data / f"{path.name}.xz").write_bytes(lzma.compress(path.read_bytes(), preset=0))
    caplog.set_level("ERROR", "tailrex")  # the script does so for good, and this undoes it
    monkeypatch.setattr("tailrex.embeddings.line._SAMPLES", (50_000, 50_000))
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(sys, "argv", ["gpu.py", "--device", "cpu", "--data", str(tmp_path), "--out", str(tmp_path)])
    runpy.run_path(str(BENCHMARKS / "gpu.py"), run_name="__main__")
    assert capsys.readouterr().out.count("| passed |") == 3
