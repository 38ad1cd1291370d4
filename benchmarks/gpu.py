"""Check training and scoring on a GPU against the CPU, and time both beside plain PyTorch and OpenNRE.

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
from common import parser, run_peer, side_inputs
from peers.measure import timed
from speed_rows.bench import (
    NO_PRETRAINING,
    Bench,
    count_rows,
    epoch_seconds,
    figure,
    quickest,
    sample,
    table,
    times,
    write_sizes,
)
from speed_rows.embeddings import filtered_mrr

import tailrex
from tailrex import systems
from tailrex.data.tables import joined, positions
from tailrex.embeddings.line import line
from tailrex.embeddings.transe import transe
from tailrex.formats.cooccurrence import read_cooccurrence
from tailrex.formats.graph import read_graph
from tailrex.formats.labelled import read_bags
from tailrex.kernels.gpu import SWITCH, uses_triton
from tailrex.nn.devices import find_device
from tailrex.progress import Stopwatch
from tailrex.systems.settings import Preset
from tailrex.training.loop import Course, fit
from tailrex.training.objectives import CrossEntropy
from tailrex.workflows.materials import SideInputs, read_materials
from tailrex.workflows.train import fit_model

PRESET = Preset()
ON_GPU = "Plain PyTorch", "Triton"
NYT_SENTENCES, PEER_BATCH = 520_000, 160
PEER_PAIRS = 16_384
"""OpenNRE trains on a sample, which shows its rate."""
COPIES = 7
TINY = NO_PRETRAINING | {"units": 16, "bag_sentences": 1, "batch_bags": 6}


class Report:
    """A line for each figure, with a column for each path."""

    def __init__(self, device: str) -> None:
        self.paths = {"CPU": ("cpu", "0"), "Plain PyTorch": (device, "0"), "Triton": (device, "1")}
        self.lines: list[list[str]] = []
        self.notes: list[str] = []

    def each(self, function: Callable[[str], Any], *only: str) -> dict[str, Any]:
        """`function` of the device, on each path."""
        results = {}
        for name in only or self.paths:
            with mock.patch.dict(os.environ, {SWITCH: self.paths[name][1]}):
                results[name] = function(self.paths[name][0])
        return results

    def add(self, work: str, values: dict[str, float], passed: bool | None = None) -> None:
        cells = [figure(values[name]) if name in values else "" for name in self.paths]
        self.add_line([work, *cells, {None: "", True: "passed", False: "FAILED"}[passed]])

    def add_line(self, cells: list[str]) -> None:
        self.lines.append(cells)
        print(*cells, sep="  ", file=sys.stderr)  # a later failure loses nothing

    def add_accuracy(self, work: str, values: dict[str, float], slack: float) -> None:
        self.add(
            work, {name: 100 * value for name, value in values.items()}, min(values.values()) >= values["CPU"] - slack
        )


def presets(bench: Bench, report: Report) -> None:
    """Every path starts from the same side inputs."""
    train, valid = sample(bench, "train", bench.size(None, 12)), sample(bench, "valid", bench.size(None, 2))
    sides = {name: path for name, path in side_inputs(bench.data, "wikifb").items() if name != "corpus"}
    materials = read_materials(train, valid, SideInputs(**bench.size(sides, {})), 0, 0)
    settings = bench.size({}, TINY)
    materials = replace(materials, cache=bench.folder / "cache")
    for name in bench.size(("pcnn-att", "fast", "pa-trp", "lekan"), ("pcnn-att",)):
        preset = systems.resolve(name, settings, None)
        models = report.each(
            lambda device, preset=preset: fit_model(
                materials, preset, 0, torch.device(device), Stopwatch(), bench.size(2, 1)
            )
        )
        rates = {path: count_rows(train) / epoch_seconds(model) for path, model in models.items()}
        report.add(f"`{name}`: training, sentences a second", rates)
        if not bench.quick:
            aucs = {path: model.evaluate(valid).auc for path, model in models.items()}
            report.add_accuracy(f"`{name}`: validation AUC", aucs, slack=0.02)
        scoring(bench, report, name, models["CPU"], valid)


def scoring(bench: Bench, report: Report, name: str, model: Any, path: Any) -> None:
    scores = report.each(lambda device: moved(model, device).scores(path))
    gaps = {each: 1e6 * float(np.abs(values - scores["CPU"]).max()) for each, values in scores.items()}
    report.add(f"`{name}`: largest change of a score, millionths", gaps, max(gaps.values()) < 100)
    report.add(f"`{name}`: from a file to a ranked file, seconds", scoring_seconds(bench, report, model, path))


def scoring_seconds(bench: Bench, report: Report, model: Any, path: Any) -> dict[str, float]:
    out, repeats = bench.folder / "predictions.jsonl", bench.size(3, 1)
    return report.each(lambda device: quickest(tailrex.predict, moved(model, device), path, out, times=repeats))


def moved(model: Any, device: str, **settings: Any) -> Any:
    preset = model.preset.model_copy(update=settings)
    return replace(model, preset=preset, network=deepcopy(model.network).to(device))


def epochs(bench: Bench, report: Report, peer: bool) -> None:
    training, scored = sample(bench, "train", bench.size(None, 12)), sample(bench, "valid", bench.size(None, 2))
    sentences, bags_read = bench.size(NYT_SENTENCES, 2), read_bags(training)
    given = {"settings": bench.size({}, TINY) | NO_PRETRAINING, "epochs": 1, "device": report.paths["Triton"][0]}
    model = tailrex.train(bags_read, valid=scored, preset="pcnn-att", **given)

    def epoch(device: str, bags: int) -> float:
        """The examples are repeated to fill an epoch. The first of a GPU's epochs compiles and captures."""
        own = moved(model, device, batch_bags=bags)
        objective = CrossEntropy(data := own.dataset(bags_read))
        count = int(sentences / np.minimum(data.bags.sizes[objective.pairs], own.preset.bag_sentences).mean())
        objective.pairs, objective.labels = np.resize(objective.pairs, count), np.resize(objective.labels, count)
        passes = 3 if uses_triton(data.device) and not bench.quick else 1
        history = fit(Course(own.network, objective, data, np.random.default_rng(0), epochs=passes))
        return min(epoch.seconds * sentences / epoch.sentences for epoch in history)

    for bags in bench.size((PRESET.batch_bags, PEER_BATCH), (PEER_BATCH,)):
        seconds = report.each(lambda device, bags=bags: epoch(device, bags), *ON_GPU)
        report.add(f"An epoch of {sentences:,} sentences, {bags} bags a step, seconds", seconds)
    if peer:
        sizes = write_sizes(moved(model, "cpu", batch_bags=PEER_BATCH), bench.folder / "sizes.json")
        part = sample(bench, "train", PEER_PAIRS)
        theirs = run_peer("opennre_pcnn.py", part, scored, sizes, "--device", "cuda", "--workers", 0, 4, 12)
        report.notes.append(
            f"OpenNRE on the GPU trains {theirs['training']:,.0f} sentences a second with {theirs['workers']} loader"
            f" processes, and scores the file in {theirs['scoring_seconds']:.1f} seconds."
        )
        for work, ours, their_seconds in (
            (f"training at {PEER_BATCH} bags a step", seconds, sentences / theirs["training"]),
            ("from a file to a ranked file", scoring_seconds(bench, report, model, scored), theirs["scoring_seconds"]),
        ):
            ratios = [times(their_seconds / ours[path]) for path in ON_GPU]
            report.add_line([f"`pcnn-att`: {work}, against OpenNRE", "", *ratios, ""])


def embeddings(bench: Bench, report: Report) -> None:
    """On `COPIES` of wikifb side by side, as a smaller graph stays on the CPU. The first is judged on held-out rows."""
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
        def learn(device: str) -> tuple[Any, float]:
            function(*given[:-1], 1, 0, device)  # one pass, which loads the kernels
            return timed(function, *given, 0, device)

        results = report.each(learn, "CPU", "Plain PyTorch")
        report.add(f"{name}, seconds", {path: seconds for path, (_, seconds) in results.items()})
        judged = {path: judge(vectors) for path, (vectors, _) in results.items()}
        report.add_accuracy(f"{name}, {measure}", judged, slack=bench.size(0.02, 0.1))

    def copied(rows: Any, is_entity: list[int]) -> Any:
        shifts = len(ids) * np.arange(COPIES)[:, None, None] * is_entity
        return (rows[held:] + shifts).reshape(-1, 3).astype(np.int32)

    def ranks(vectors: Any) -> float:
        own = np.concatenate([vectors[: len(ids)], vectors[COPIES * len(ids) :]])
        return filtered_mrr(own, len(ids), facts[:held], facts)

    links, facts = copied(edges, [1, 1, 0]), facts.astype(np.int32)
    sizes = COPIES * len(ids), bench.size(PRESET.entity_size, 16), PRESET.samples_per_edge
    run("LINE", "AUC of edges", neighbours_first, line, links[:, :2], links[:, 2], *sizes)
    sizes = COPIES * len(ids), len(relations), PRESET.transe_size, PRESET.transe_epochs
    run("TransE", "filtered MRR", ranks, transe, copied(facts, [1, 0, 1]), *sizes)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    arguments.add_argument("--no-peer", action="store_true", help="leave out OpenNRE, whose first run installs it")
    given = arguments.parse_args()
    bench = Bench(given.data, given.out / "gpu", quick=find_device(given.device).type == "cpu", peer_epochs=1)
    bench.folder.mkdir(parents=True, exist_ok=True)
    os.environ["TRITON_INTERPRET"] = str(int(bench.quick))  # Triton reads it when it is imported, which comes later
    report = Report(given.device)
    epochs(bench, report, peer=not (given.no_peer or bench.quick))
    embeddings(bench, report)
    presets(bench, report)
    print("Triton's interpreter: the times mean nothing" if bench.quick else torch.cuda.get_device_name())
    print(table(["Work", *report.paths, "Check"], report.lines), *report.notes, sep="\n\n")
    if any(row[-1] == "FAILED" for row in report.lines):
        sys.exit("error: the GPU does not match the CPU")


if __name__ == "__main__":
    main()
