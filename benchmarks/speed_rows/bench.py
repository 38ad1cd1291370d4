"""What the rows share: their inputs, a fresh process to measure in, and the tables."""

import json
import logging
import lzma
import multiprocessing
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from peers.measure import peak_gb, timed

from tailrex.data.bags import Bags
from tailrex.formats.labelled import read_bags, write_instances

CORES = len(os.sched_getaffinity(0))
NO_PRETRAINING = {"word_budget": 1, "samples_per_edge": 1, "transe_epochs": 1, "pretrain_epochs": 0}
"""For a model of which only the speed counts."""

logging.getLogger("tailrex").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Bench:
    data: Path
    folder: Path
    quick: bool
    peer_epochs: int

    @property
    def wikifb(self) -> Path:
        return self.data / "wikifb"

    def size(self, full: Any, quick: Any) -> Any:
        return quick if self.quick else full

    def write(self, name: str, bags: Bags) -> Path:
        write_instances(bags.to_instances(), path := self.folder / f"{name}.jsonl")
        return path


@cache
def sample(bench: Bench, split: str, pairs: int | None) -> Path:
    """Random pairs of wikifb, or all, as an uncompressed file that both sides can read."""
    bags = _bags(bench.wikifb / f"{split}.jsonl.xz")
    return bench.write(
        f"{split}-{pairs or 'all'}", bags.select(np.random.default_rng(0).permutation(len(bags))[:pairs])
    )


_bags = cache(read_bags)


@cache
def corpus(bench: Bench) -> Path:
    """wikifb's articles, uncompressed."""
    with (
        lzma.open(bench.wikifb / "corpus.jsonl.xz") as lines,
        (path := bench.folder / "corpus.jsonl").open("wb") as out,
    ):
        out.writelines(islice(lines, bench.size(None, 40)))
    return path


def write_sizes(model: Any, path: Path) -> Path:
    """What OpenNRE needs to build a model of the same sizes."""
    known = {"words": model.knowledge.vocabulary.words, "relations": model.knowledge.relations}
    path.write_text(json.dumps(model.preset.model_dump() | known))
    return path


def epoch_seconds(model: Any) -> float:
    """The quickest pass over the training data, summed over a committee's members. The first loads the kernels."""
    seconds = np.array([epoch["seconds"] for epoch in model.record["epochs"]])
    return float(seconds.reshape(model.preset.members, -1).min(axis=1).sum())


def count_rows(path: Path) -> int:
    return path.read_bytes().count(b"\n")


def quickest(function: Callable[..., Any], *arguments: Any, times: int = 2) -> float:
    return min(timed(function, *arguments)[1] for _ in range(times))


def apart(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    """Its figures from a fresh process, as a peer's are, with that process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    return function(*arguments) | {"peak_gb": peak_gb()}


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}×"


def rate(work: str, ours: float, theirs: float) -> list[str]:
    """A line where more is better. In every line, a ratio above 1 favours tailrex."""
    return [work, figure(ours), figure(theirs), times(ours / theirs)]


def cost(work: str, ours: float, theirs: float) -> list[str]:
    return [work, figure(ours), figure(theirs), times(theirs / ours)]


def percent(work: str, ours: float, theirs: float) -> list[str]:
    return [work, f"{100 * ours:.1f}", f"{100 * theirs:.1f}", ""]


def memory(ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
    return cost("Peak memory, GB", ours["peak_gb"], theirs["peak_gb"])


def against(peer: str, *lines: Sequence[str]) -> str:
    return table(["Work", "tailrex", peer, "Ratio"], lines)


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (header, *lines))
    return "\n".join([first, "|---|" + "--:|" * (len(header) - 1), *rest])
