"""Check the Triton path of PCNN+ATT, LINE and TransE against the CPU's, and time both beside plain PyTorch and OpenNRE.

It exits with an error if a check fails. `--device cpu` tries the script itself, tiny and under Triton's interpreter.
"""

import os
import sys
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
import torch
from common import parser, run_peer
from peers.measure import timed
from speed_rows.bench import NO_PRETRAINING, Bench, figure, quickest, sample, table, times, write_sizes
from speed_rows.embeddings import filtered_mrr

import tailrex
from tailrex.data.tables import joined, positions
from tailrex.embeddings.line import line
from tailrex.embeddings.transe import transe
from tailrex.formats.cooccurrence import read_cooccurrence
from tailrex.formats.graph import read_graph
from tailrex.kernels.gpu import SWITCH
from tailrex.nn.devices import find_device
from tailrex.systems.settings import Preset
from tailrex.training.captured import CapturedStepper
from tailrex.training.loop import Course, fit
from tailrex.training.objectives import CrossEntropy
from tailrex.training.steps import plan_epoch

PRESET = Preset()
NYT_SENTENCES, PEER_BATCH = 520_000, 160


class Report:
    """A line for each figure, with a column for each path."""

    def __init__(self, device: str) -> None:
        self.paths = {"CPU": ("cpu", "0"), "Plain PyTorch": (device, "0"), "Triton": (device, "1")}
        self.lines: list[list[str]] = []

    def each(self, function: Callable[[str], Any], *only: str) -> dict[str, Any]:
        """`function` of the device, on each path."""
        results = {}
        for name in only or self.paths:
            with mock.patch.dict(os.environ, {SWITCH: self.paths[name][1]}):
                results[name] = function(self.paths[name][0])
        return results

    def add(self, work: str, values: dict[str, float], passed: bool | None = None) -> None:
        cells = [figure(values[name]) if name in values else "" for name in self.paths]
        self.lines.append([work, *cells, {None: "", True: "passed", False: "FAILED"}[passed]])
        print(*self.lines[-1], sep="  ", file=sys.stderr)  # a later failure loses nothing

    def add_accuracy(self, work: str, values: dict[str, float], slack: float) -> None:
        self.add(work, {name: 100 * value for name, value in values.items()}, values["Triton"] >= values["CPU"] - slack)


def train(bench: Bench, device: str, pairs: int | None, epochs: int, **settings: Any) -> Any:
    files = {"train": sample(bench, "train", pairs), "valid": sample(bench, "valid", bench.size(pairs, 2))}
    settings |= NO_PRETRAINING | bench.size({}, {"units": 16, "bag_sentences": 1, "batch_bags": 6})
    return tailrex.train(**files, preset="pcnn-att", settings=settings, epochs=epochs, device=device)


def check(bench: Bench, report: Report) -> Any:
    """Returns a model that the CPU trained."""
    models = report.each(lambda device: train(bench, device, bench.size(5000, 12), bench.size(2, 1), dropout=0))
    loss = {name: model.record["epochs"][-1]["loss"] for name, model in models.items()}
    report.add("Last loss, from one start without dropout", loss, abs(loss["Triton"] / loss["CPU"] - 1) < 0.02)
    if not bench.quick:
        models = report.each(lambda device: train(bench, device, None, 4))
        best = {name: max(epoch["valid_auc"] for epoch in model.record["epochs"]) for name, model in models.items()}
        report.add_accuracy("Validation AUC", best, slack=0.02)
    scores = report.each(
        lambda device: moved(models["CPU"], device).scores(sample(bench, "valid", bench.size(None, 2)))
    )
    gaps = {name: 1e6 * float(np.abs(values - scores["CPU"]).max()) for name, values in scores.items()}
    report.add("Largest change of a score, millionths", gaps, gaps["Triton"] < 100)
    if not bench.quick:
        report.each(
            lambda device: require_no_wait(moved(models["CPU"], device), sample(bench, "train", None)), "Triton"
        )
        report.add("No step waits for the GPU", {}, True)
    return models["CPU"]


def require_no_wait(model: Any, path: Any) -> None:
    data = model.dataset(path)
    stepper = CapturedStepper(model.network.train(), CrossEntropy(data), data)
    plan = plan_epoch(stepper.objective, data, PRESET.batch_bags, np.random.default_rng(0), 0, 1)
    list(stepper.run(plan))  # captures every shape
    next(steps := stepper.run(plan))  # sends the epoch
    torch.cuda.set_sync_debug_mode("error")
    list(steps)
    torch.cuda.set_sync_debug_mode("default")


def moved(model: Any, device: str, **settings: Any) -> Any:
    preset = model.preset.model_copy(update=settings)
    return replace(model, preset=preset, network=deepcopy(model.network).to(device))


def speed(bench: Bench, report: Report, model: Any, peer: bool) -> None:
    training, scored = sample(bench, "train", bench.size(None, 12)), sample(bench, "valid", bench.size(None, 2))
    sentences = bench.size(NYT_SENTENCES, 2)

    def epoch(device: str, bags: int) -> float:
        """The examples are repeated to fill an epoch. The first of a GPU's epochs compiles and captures."""
        own = moved(model, device, batch_bags=bags)
        objective = CrossEntropy(data := own.dataset(training))
        count = int(sentences / np.minimum(data.bags.sizes[objective.pairs], own.preset.bag_sentences).mean())
        objective.pairs, objective.labels = np.resize(objective.pairs, count), np.resize(objective.labels, count)
        history = fit(
            Course(own.network, objective, data, np.random.default_rng(0), epochs=1 if device == "cpu" else 3)
        )
        return min(epoch.seconds * sentences / epoch.sentences for epoch in history)

    for bags in bench.size((PRESET.batch_bags, PEER_BATCH), (PEER_BATCH,)):
        seconds = report.each(lambda device, bags=bags: epoch(device, bags))
        report.add(f"An epoch of {sentences:,} sentences, {bags} bags a step, seconds", seconds)
    scoring = report.each(lambda device: quickest(moved(model, device).predict, scored, times=bench.size(3, 1)))
    report.add("From a file to ranked output, seconds", scoring)
    if peer:
        sizes = write_sizes(moved(model, "cpu", batch_bags=PEER_BATCH), bench.folder / "sizes.json")
        theirs = run_peer("opennre_pcnn.py", training, scored, sizes, "--device", "cuda", "--workers", 2, 8)
        for work, ours, their_seconds in (
            ("Training", seconds, sentences / theirs["training"]),
            ("Scoring", scoring, theirs["scoring_seconds"]),
        ):
            ratios = [times(their_seconds / value) for value in ours.values()]
            report.lines.append([f"{work}, against OpenNRE on the GPU", *ratios, ""])


def embeddings(bench: Bench, report: Report) -> None:
    """Each is judged on held-out rows."""
    rng, held = np.random.default_rng(0), bench.size(2000, 100)
    graph, counted = (
        read_graph(bench.wikifb / "kg.tsv.xz", None)[0],
        read_cooccurrence(bench.wikifb / "cooccurrence.tsv.xz"),
    )
    ids = joined(graph["head"], graph["tail"], counted["head"], counted["tail"]).unique()
    columns = zip(graph.columns, (ids, relations := graph["relation"].unique(), ids), strict=True)
    facts = rng.permutation(np.stack([positions(*column) for column in columns], axis=1))[: bench.size(None, 1000)]
    edges = np.stack([positions(counted["head"], ids), positions(counted["tail"], ids), counted["count"]], axis=1)
    edges = rng.permutation(edges)[: bench.size(None, 1000)]

    def neighbours_first(vectors: Any) -> float:
        """How often an entity is nearer to a held-out neighbour than to one of another entity."""
        near, other = ((vectors[edges[:held, 0]] * vectors[np.roll(edges[:held, 1], n)]).sum(1) for n in (0, 1))
        return float(np.sign(near - other).mean() + 1) / 2

    def run(name: str, measure: str, judge: Callable[[Any], float], function: Callable[..., Any], *given: Any) -> None:
        results = report.each(lambda _: [timed(function, *given) for _ in range(bench.size(2, 1))][-1], "CPU", "Triton")
        report.add(f"{name}, seconds", {path: seconds for path, (_, seconds) in results.items()})
        judged = {path: judge(vectors) for path, (vectors, _) in results.items()}
        report.add_accuracy(f"{name}, {measure}", judged, slack=bench.size(0.02, 0.1))

    sizes = len(ids), bench.size(PRESET.entity_size, 16), PRESET.samples_per_edge
    run("LINE", "AUC of edges", neighbours_first, line, edges[held:, :2], edges[held:, 2], *sizes, 0)
    facts, sizes = facts.astype(np.int32), (len(ids), len(relations), PRESET.transe_size, PRESET.transe_epochs)
    run(
        "TransE",
        "filtered MRR",
        lambda x: filtered_mrr(x, len(ids), facts[:held], facts),
        transe,
        facts[held:],
        *sizes,
        0,
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    arguments.add_argument("--no-peer", action="store_true", help="leave out OpenNRE, whose first run installs it")
    given = arguments.parse_args()
    bench = Bench(given.data, given.out / "gpu", quick=find_device(given.device).type == "cpu", peer_epochs=1)
    bench.folder.mkdir(parents=True, exist_ok=True)
    os.environ["TRITON_INTERPRET"] = str(int(bench.quick))  # Triton reads it when it is imported, which comes later
    report = Report(given.device)
    speed(bench, report, check(bench, report), peer=not (given.no_peer or bench.quick))
    embeddings(bench, report)
    print("Triton's interpreter: the times mean nothing" if bench.quick else torch.cuda.get_device_name())
    print(table(["Work", *report.paths, "Check"], report.lines))
    if any(row[-1] == "FAILED" for row in report.lines):
        sys.exit("error: the Triton path does not match the CPU's")


if __name__ == "__main__":
    main()
