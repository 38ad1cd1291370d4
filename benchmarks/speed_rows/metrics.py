"""Every metric of generated scores, with NYT10's numbers of pairs, relations and facts."""

from pathlib import Path
from typing import Any

import numpy as np
from common import run_peer

from speed_rows.bench import Bench, against, apart, cost, memory, percent, quickest
from tailrex.evaluation.summary import evaluate_scores
from tailrex.formats.labelled import read_bags

RELATIONS, FACT_SHARE = 52, 0.02


def metrics(bench: Bench) -> str:
    pairs, rng, path = bench.size(100_000, 2000), np.random.default_rng(0), bench.folder / "metrics.npz"
    labels = rng.integers(1, RELATIONS + 1, pairs) * (rng.random(pairs) < FACT_SHARE)
    logits = rng.normal(-6, 1.5, (pairs, RELATIONS)) + 5 * (labels[:, None] == np.arange(1, RELATIONS + 1))
    np.savez(path, scores=(1 / (1 + np.exp(-logits))).astype(np.float32), labels=labels)
    ours, theirs = apart(_ours, path), run_peer("opennre_metrics.py", path)
    return against(
        "OpenNRE",
        cost(f"Metrics of {pairs:,} pairs and {RELATIONS + 1} relations, seconds", ours["seconds"], theirs["seconds"]),
        percent("The AUC that each finds", ours["auc"], theirs["auc"]),
        memory(ours, theirs),
    )


def _ours(path: Path) -> dict[str, Any]:
    scores, labels = (np.load(path)[name] for name in ("scores", "labels"))
    names = ["NA", *(f"r{label + 1}" for label in range(RELATIONS))]
    tail = {"id": "t", "pos": [2, 3]}
    bags = read_bags(
        [
            {"text": "a b", "h": {"id": f"h{pair}", "pos": [0, 1]}, "t": tail, "relation": names[label]}
            for pair, label in enumerate(labels)
        ]
    )

    def evaluate() -> Any:
        return evaluate_scores(scores, bags, names[1:], bags.support, protocol="papers")

    return {"seconds": quickest(evaluate), "auc": evaluate().auc}
