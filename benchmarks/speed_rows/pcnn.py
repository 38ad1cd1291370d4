"""The rows that are set against OpenNRE's PCNN+ATT on wikifb. One run of it serves all but `infer`."""

import json
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from common import TAILREX, options, run_peer, side_inputs
from peers.measure import median_seconds, peak_gb, timed

import tailrex
from speed_rows.bench import (
    NO_PRETRAINING,
    Bench,
    against,
    apart,
    corpus,
    cost,
    count_rows,
    epoch_seconds,
    memory,
    percent,
    quickest,
    rate,
    sample,
    write_sizes,
)
from speed_rows.embeddings import our_vectors
from tailrex.embeddings.vocabulary import RESERVED
from tailrex.embeddings.words import match_vectors
from tailrex.formats.vectors import read_vectors

_CALLS = ("infer", "scores", "predict")
BATCH = 160
"""OpenNRE's, and the papers'."""


def pcnn(bench: Bench) -> str:
    ours, theirs = _both(bench)
    epochs = f"{bench.peer_epochs} epoch{'s' * (bench.peer_epochs > 1)}"
    return against(
        "OpenNRE",
        rate("Training, sentences a second", ours["training"], theirs["training"]),
        percent(f"Best validation AUC in {epochs}", ours["auc"], max(epoch["auc"] for epoch in theirs["epochs"])),
        cost("Peak memory in training, GB", ours["training_gb"], theirs["training_gb"]),
        cost("The same without the imports, GB", *(side["training_gb"] - side["idle_gb"] for side in (ours, theirs))),
        cost("From a file to a ranking (`evaluate`), seconds", ours["evaluate"], theirs["scoring_seconds"]),
        cost("From a file to a ranked file (`predict`), seconds", ours["predict"], theirs["scoring_seconds"]),
        memory(ours, theirs),
    )


def fast(bench: Bench) -> str:
    """The whole command, with as few epochs as pass OpenNRE."""
    (train, valid), theirs, out = _files(bench), _both(bench)[1], bench.folder / "fast"
    aucs = [epoch["auc"] for epoch in theirs["epochs"]]
    best = int(np.argmax(aucs))
    their_seconds = theirs["reading_seconds"] + sum(epoch["seconds"] for epoch in theirs["epochs"][: best + 1])
    inputs = side_inputs(bench.data, "wikifb") | {"corpus": corpus(bench), "train": train, "valid": valid, "out": out}
    for epochs in (1, 2, 4):
        seconds = _command(bench, "train", inputs | {"epochs": epochs, "device": "cpu"})
        if (auc := tailrex.load(out, "cpu").evaluate(valid).auc) > aucs[best]:
            break
    line = cost(f"Time to that AUC (`fast`, `--epochs {epochs}`), seconds", seconds, their_seconds)
    if auc <= aucs[best]:
        line[-1] = "not reached"
    elif best == len(aucs) - 1:  # OpenNRE was still improving
        line[-1] = f"at least {line[-1]}"
    return against("OpenNRE", percent("Validation AUC", auc, aucs[best]), line)


def run(bench: Bench) -> str:
    theirs, inputs = _both(bench)[1], side_inputs(bench.data, "wikifb")
    del inputs["cooccurrence"]
    seconds = _command(
        bench, "run", inputs | {"corpus": corpus(bench), "out": bench.folder / "run", "preset": "fast", "device": "cpu"}
    )
    epoch = min(epoch["seconds"] for epoch in theirs["epochs"])
    return against("OpenNRE", cost("The whole `run`, against one epoch, seconds", seconds, epoch))


def infer(bench: Bench) -> str:
    """Random bags of wikifb, one at a time, each as a list of rows."""
    train, valid = sample(bench, "train", bench.size(5000, 300)), sample(bench, "valid", bench.size(500, 30))
    bags: dict[tuple[str, str], dict[str, Any]] = {}
    for row in map(json.loads, valid.read_bytes().splitlines()):
        bags.setdefault((row["h"]["id"], row["t"]["id"]), {})[row["text"]] = row
    listed, path = [list(rows.values()) for rows in bags.values()], bench.folder / "bags.json"
    path.write_text(json.dumps(listed))
    folder, relations = bench.folder / "infer", bench.wikifb / "rel2id.json"
    given = {"settings": NO_PRETRAINING, "epochs": 1, "device": "cpu"}
    model = tailrex.train(train, folder, preset="pcnn-att", relations=relations, **given)
    ours = apart(_our_infer, folder, listed)
    theirs = run_peer("opennre_pcnn.py", train, valid, write_sizes(model, bench.folder / "infer.json"), "--infer", path)
    sides = side_inputs(bench.data, "wikifb") | {"corpus": None, "relations": relations}
    tailrex.train(train, default := bench.folder / "infer-fast", preset="fast", **given, **sides)
    seconds = {f"`{name}`": ours[name] for name in _CALLS}
    seconds["`infer` of `fast`"] = apart(_our_infer, default, listed)["infer"]
    lines = (
        cost(f"{name}, median milliseconds", 1000 * own, 1000 * theirs["seconds"]) for name, own in seconds.items()
    )
    return against("OpenNRE", *lines, memory(ours, theirs))


def _our_infer(folder: Path, bags: list[Any]) -> dict[str, Any]:
    model = tailrex.load(folder, "cpu")
    return {name: median_seconds(getattr(model, name), bags) for name in _CALLS}


def _files(bench: Bench) -> tuple[Path, Path]:
    return sample(bench, "train", bench.size(None, 300)), sample(bench, "valid", bench.size(None, 100))


@cache
def _both(bench: Bench) -> tuple[dict[str, Any], dict[str, Any]]:
    files, sizes, start = _files(bench), bench.folder / "sizes.json", bench.folder / "start.npy"
    ours = apart(_ours, bench, *files, our_vectors(bench)["path"], sizes, start)
    theirs = run_peer("opennre_pcnn.py", *files, sizes, "--epochs", bench.peer_epochs, "--vectors", start)
    (bench.folder / "pcnn.json").write_text(json.dumps({"tailrex": ours, "OpenNRE": theirs}, indent=1))
    return ours, theirs


def _ours(bench: Bench, train: Path, valid: Path, vectors: Path, sizes: Path, start: Path) -> dict[str, Any]:
    train_model, idle_gb = tailrex.train, peak_gb()  # naming it imports it
    inputs = {"valid": valid, "relations": bench.wikifb / "rel2id.json", "word_vectors": vectors}
    model = train_model(
        train, preset="pcnn-att", settings={"batch_bags": BATCH}, epochs=bench.peer_epochs, device="cpu", **inputs
    )
    training_gb = peak_gb()
    write_sizes(model, sizes)
    table, _ = match_vectors(model.knowledge.vocabulary, *read_vectors(vectors), seed=0)
    table -= table.mean(axis=0)
    np.save(start, table[RESERVED:] * (model.preset.word_scale / table.std()))  # as tailrex starts
    return {
        "idle_gb": idle_gb,
        "training_gb": training_gb,
        "training": count_rows(train) / epoch_seconds(model),
        "auc": model.evaluate(valid).auc,
        "evaluate": quickest(model.evaluate, valid),
        "predict": quickest(tailrex.predict, model, valid, bench.folder / "predictions.jsonl"),
    }


def _command(bench: Bench, verb: str, values: dict[str, Any]) -> float:
    """Its seconds, imports included."""
    if not bench.quick:
        _compile_kernels(bench)
    return timed(subprocess.run, [TAILREX, verb, *options(values)], check=True, stdout=subprocess.DEVNULL)[1]


@cache
def _compile_kernels(bench: Bench) -> None:
    subprocess.run([TAILREX, "demo", "--out", bench.folder / "demo"], check=True, stdout=subprocess.DEVNULL)
