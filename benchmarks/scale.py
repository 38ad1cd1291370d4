"""Seconds and peak memory per stage of `align`, `extract` and `run` on generated input, and estimates from them."""

import json
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

import psutil
from common import TAILREX, options, parser
from generated import World

from tailrex.shards.engines import CORES

Stages = dict[str, tuple[float, float]]
"""Seconds and peak gigabytes, by name."""

CORPORA = {"English Wikipedia": 20_000, "a 1 TB crawl": 1_000_000}
"""Assumed megabytes of plain text."""
PAIRS_PER_MEGABYTE = 2000
"""Of wikifb's Wikipedia articles."""
BY_TEXT = ("reading the corpus", "finding mentions")
NOT_GROWING = ("reading the graph", "reading the model and graph", "whole command")
ON_WORKERS = ("finding mentions", "scoring")


def resident(process: psutil.Process) -> float:
    """Gigabytes of it and all its children, mapped files included."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            total += each.memory_info().rss
    return total / 1e9


def measure(*arguments: object, **named: object) -> Stages:
    """Run the command, and give each stage that it logs the highest memory seen during it."""
    start, samples, lines = time.perf_counter(), [], []
    command = [TAILREX, *map(str, arguments), *options(named)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    reader = Thread(target=lambda: lines.extend((time.perf_counter(), line) for line in process.stderr))
    reader.start()
    while process.poll() is None:
        samples.append((time.perf_counter(), resident(process)))
        time.sleep(0.05)
    reader.join()
    if process.returncode:
        raise SystemExit("".join(line for _, line in lines))
    stages = {}
    for end, line in lines:
        if logged := re.fullmatch(r"([a-z -]+): ([\d.]+) s\n", line):
            during = [size for at, size in samples if end - float(logged[2]) - 0.2 <= at <= end]
            stages[logged[1]] = float(logged[2]), max(during, default=0)
    return stages | {"whole command": (time.perf_counter() - start, max(size for _, size in samples))}


def show(title: str, columns: dict[str, Stages]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for stage in next(iter(columns.values())):
        cells = ("{:.1f} s, {:.2f} GB".format(*stages[stage]) for stages in columns.values())
        print(f"| {stage} | {' | '.join(cells)} |", flush=True)


def estimate(command: str, small: Stages, large: Stages, more_megabytes: float, more_pairs: int) -> None:
    """What a stage adds between two sizes is taken to grow with the text or with the pairs. The graph stays."""
    added = {stage: max(large[stage][0] - small[stage][0], 0) for stage in large if stage not in NOT_GROWING}
    for corpus, size in CORPORA.items():
        by_text, by_pairs = size / more_megabytes, size * PAIRS_PER_MEGABYTE / more_pairs
        hours = {stage: each * (by_text if stage in BY_TEXT else by_pairs) / 3600 for stage, each in added.items()}
        driver = {stage: each for stage, each in hours.items() if stage not in ON_WORKERS}
        total, on_driver = sum(hours.values()), sum(driver.values())
        print(
            f"Estimate, {command} on {corpus}: {total:,.1f} h here, most for {max(hours, key=hours.get)}. "
            f"On a cluster, {CORES * (total - on_driver):,.0f} core-hours on workers and {on_driver:,.1f} h on the "
            f"driver, most for {max(driver, key=driver.get)}."
        )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000], help="the sizes of the text")
    arguments.add_argument("--entities", type=int, default=1_000_000)
    arguments.add_argument("--facts", type=int, default=10_000_000)
    arguments.add_argument("--paired", type=float, default=0.28, help="the share of sentences with two entities")
    arguments.add_argument("--run-sizes", type=int, nargs="+", default=[1, 10], help="multiples of the small input")
    arguments.add_argument("--engine", default="local")
    given = arguments.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=given.out) as temporary:
        folder = Path(temporary)
        inputs = {"kg": folder / "kg.tsv", "entities": folder / "entities.tsv", "corpus": folder / "corpus.jsonl"}
        inputs["engine"] = given.engine
        print(f"{CORES} cores, engine {given.engine}. 1x is 2 MB of text, 2,000 entities and 20,000 facts.")
        runs = {}
        for times in given.run_sizes:
            world = World(2000 * times, 20_000 * times)
            world.write_graph(folder)
            world.write_corpus(inputs["corpus"], 2 * times, paired=0.2)
            runs[f"{times}x"] = measure("run", **inputs, out=folder / f"run-{times}", preset="fast", epochs=3)
        show("run, 3 epochs", runs)

        model, world = folder / f"run-{given.run_sizes[0]}" / "model", World(given.entities, given.facts)
        world.write_graph(folder)
        results: dict[str, dict[str, Stages]] = {"align": {}, "extract": {}}
        pairs = []
        print(f"\n{given.entities:,} entities and {given.facts:,} facts; {given.paired:.0%} of sentences have a pair.")
        for size in given.megabytes:
            world.write_corpus(inputs["corpus"], size, given.paired)
            results["align"][f"{size} MB"] = measure("align", **inputs, out=folder / "aligned")
            results["extract"][f"{size} MB"] = measure("extract", model, **inputs, out=folder / "facts.jsonl")
            counts = json.loads((folder / "aligned" / "summary.json").read_bytes())["corpus"]
            pairs.append(counts["pairs"])
            line = "{sentences:,} sentences, {mentions:,} mentions, {pairs:,} pairs"
            print(f"{size} MB: {line.format_map(counts)}", flush=True)
    for command, columns in results.items():
        show(command, columns)
        print()
        small, large = given.megabytes[0], given.megabytes[-1]
        if large > small:
            estimate(command, columns[f"{small} MB"], columns[f"{large} MB"], large - small, pairs[-1] - pairs[0])


if __name__ == "__main__":
    main()
