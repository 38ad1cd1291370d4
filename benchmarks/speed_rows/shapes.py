"""Generated inputs of unusual shape, which nothing was tuned on. The data is for timing only."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import run_peer
from peers.measure import peak_gb

import tailrex
from speed_rows.bench import NO_PRETRAINING, Bench, apart, cost, count_rows, rate, table, write_sizes
from speed_rows.presets import OTHERS, ROUNDS, beside, best, rates_of

PEER_ROWS = 1500
"""OpenNRE reads only the start of each input."""
_TRIES = 2
"""Epochs and scorings in each of our rounds. OpenNRE gets as many in all."""
_WORDS = np.array([f"w{word}" for word in range(20_000)], object)


class Shape(NamedTuple):
    pairs: int = 6000
    sentences: int = 2
    words: int = 30
    relations: int = 50
    batch: int = 160


SHAPES = {
    "200 pairs": Shape(pairs=200, batch=16),
    "60,000 pairs": Shape(pairs=60_000),
    "Sentences of 600 words": Shape(words=600, sentences=1),
    "Bags of 750 sentences": Shape(pairs=40, sentences=750, batch=1),
    "5 relations": Shape(relations=5),
    "1,000 relations": Shape(relations=1000),
}


def shapes(bench: Bench) -> str:
    data, part, sizes = (bench.folder / name for name in ("shape.jsonl", "shape-part.jsonl", "shape.json"))
    peer_lines, preset_lines, rounds = [], [], bench.size(ROUNDS, 1)
    for name, shape in bench.size(SHAPES, {"100 pairs": Shape(pairs=100, batch=16)}).items():
        with data.open("w") as lines:
            lines.writelines(_rows(shape))
        with data.open() as lines:
            part.write_text("".join(islice(lines, PEER_ROWS)))
        ours = apart(_ours, data, shape, sizes, rounds)
        theirs = run_peer("opennre_pcnn.py", part, part, sizes, "--workers", 0, "--epochs", rounds * _TRIES)
        training, scoring = ours["pcnn-att"]
        compared = (
            rate("", training, theirs["training"]),
            rate("", scoring, count_rows(part) / theirs["scoring_seconds"]),
            cost("", ours["plain_gb"], theirs["peak_gb"])[:-1],
        )
        peer_lines.append([name, *(cell for line in compared for cell in line[1:])])
        preset_lines.append([name, *(", ".join(beside(ours[other], ours["pcnn-att"])[1::2]) for other in OTHERS)])
    header = ["Input", "Training", "OpenNRE", "Ratio", "Scoring", "OpenNRE", "Ratio", "Peak GB", "OpenNRE"]
    return f"{table(header, peer_lines)}\n\n{table(['Input', *(f'`{other}`' for other in OTHERS)], preset_lines)}"


def _rows(shape: Shape) -> Iterator[str]:
    """Every other pair has a relation."""
    rng = np.random.default_rng(0)
    for pair in range(shape.pairs):
        label = pair // 2 % shape.relations
        for _ in range(shape.sentences):
            tokens, first = _WORDS[rng.zipf(1.2, shape.words) % len(_WORDS)], int(rng.integers(shape.words))
            second = (first + int(rng.integers(1, 30))) % shape.words
            head, tail = ({"id": f"{side}{pair}", "pos": [at, at + 1]} for side, at in (("h", first), ("t", second)))
            relation = f"/r{label % 30}/r{label}" if pair % 2 else "NA"
            yield json.dumps({"token": tokens.tolist(), "relation": relation, "h": head, "t": tail}) + "\n"


def _ours(data: Path, shape: Shape, sizes: Path, rounds: int) -> dict[str, Any]:
    counts = data.with_name("shape-counts.tsv")
    counts.write_text("head\ttail\tcount\n" + "".join(f"h{pair}\tt{pair}\t1\n" for pair in range(shape.pairs)))
    settings = NO_PRETRAINING | {"batch_bags": shape.batch, "bag_sentences": shape.sentences}  # whole bags, as OpenNRE
    figures: dict[str, Any] = {}
    for preset in ("pcnn-att", *OTHERS) * rounds:
        given = {"settings": settings, "epochs": _TRIES, "valid_share": 0, "cooccurrence": counts, "device": "cpu"}
        model = tailrex.train(data, preset=preset, **given)
        figures[preset] = best(rates_of(model, data, data), figures.get(preset))
        if "plain_gb" not in figures:
            figures["plain_gb"] = peak_gb()
            write_sizes(model, sizes)
    return figures
