"""`fast-transformer` against OpenNRE's BERT bag model with the same encoder, on whole documents of redocred."""

from pathlib import Path
from typing import Any

import numpy as np
from common import run_peer

import tailrex
from speed_rows.bench import (
    NO_PRETRAINING,
    Bench,
    against,
    apart,
    count_rows,
    epoch_seconds,
    memory,
    quickest,
    rate,
    write_sizes,
)
from tailrex.formats.labelled import read_bags

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PEER_STRIDE = 10
"""OpenNRE encodes every row anew at one length, so every tenth pair shows its rate."""


def transformer(bench: Bench) -> str:
    our_files, their_files = [], []
    for split, documents in (("train", bench.size(110, 4)), ("valid", bench.size(50, 2))):
        bags = read_bags(bench.data / "redocred" / f"{split}.jsonl.xz")
        document = np.unique([head.partition(":")[0] for head in bags.pairs["head"].to_pylist()], return_inverse=True)[
            1
        ]
        pairs = np.flatnonzero(np.random.default_rng(0).permutation(document.max() + 1)[document] < documents)
        our_files.append(bench.write(f"redocred-{split}", bags.select(pairs)))
        their_files.append(bench.write(f"redocred-{split}-part", bags.select(pairs[::PEER_STRIDE])))
    sizes = bench.folder / "transformer.json"
    ours, theirs = apart(_ours, bench, *our_files, sizes), run_peer("opennre_bert.py", *their_files, sizes, ENCODER)
    return against(
        "OpenNRE",
        rate("Training, rows a second", ours["training"], theirs["training"]),
        rate("Scoring a file, rows a second", ours["scoring"], count_rows(their_files[1]) / theirs["scoring_seconds"]),
        memory(ours, theirs),
    )


def _ours(bench: Bench, train: Path, valid: Path, sizes: Path) -> dict[str, Any]:
    given = {"preset": "fast-transformer", "encoder": ENCODER, "settings": NO_PRETRAINING, "epochs": bench.size(2, 1)}
    relations = bench.data / "redocred" / "relations.tsv"
    model = tailrex.train(train, valid_share=0, relations=relations, device="cpu", **given)
    write_sizes(model, sizes)
    return {
        "training": count_rows(train) / epoch_seconds(model),
        "scoring": count_rows(valid) / quickest(model.predict, valid),
    }
