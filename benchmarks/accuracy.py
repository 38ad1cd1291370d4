"""Train presets through the command, and score their predictions with the data's own reference scorer."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from common import TAILREX, options, parser, side_inputs

import tailrex
from tailrex.facts.precision import thresholds, validated
from tailrex.formats.labelled import read_bags


def print_precisions(folder: Path, file: Path) -> None:
    """What `--precision` reaches."""
    model, bags = tailrex.load(folder), read_bags(file)
    scores, true = model.scores(bags), np.zeros((len(bags), len(model.relations) + 1), bool)
    true[bags.gold(model.relations)] = True
    for asked in (0.5, 0.7, 0.8, 0.9, 0.95):
        listed = true[:, :-1][scores >= thresholds(asked, len(model.relations), validated(model.knowledge, False))]
        print(
            f"precision {asked}: reached {listed.mean():.3f}, recall {listed.sum() / len(bags.facts):.3f}", flush=True
        )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("benchmark", choices=["wikifb", "redocred"])
    arguments.add_argument("presets", nargs="+")
    arguments.add_argument("--split", choices=["valid", "test"], default="test")
    arguments.add_argument("--fields", nargs="+", default=["score"], help="such as text_score")
    given, rest = arguments.parse_known_args()
    train, valid, scored = (
        given.data / given.benchmark / f"{part}.jsonl.xz" for part in ("train", "valid", given.split)
    )
    for preset in given.presets:
        model = given.out / f"{given.benchmark}-{preset}"
        predictions = given.out / f"{model.name}.jsonl"
        inputs = {"train": train, "valid": valid, "preset": preset, "out": model}
        start = time.perf_counter()
        subprocess.run(
            [TAILREX, "train", *options(inputs | side_inputs(given.data, given.benchmark)), *rest], check=True
        )
        print(f"{preset}: trained in {time.perf_counter() - start:.0f} s", flush=True)
        subprocess.run([TAILREX, "predict", model, scored, "--top-k", "0", "--out", predictions], check=True)
        scorer = given.data.parent / "tools" / "score.py"
        for field in given.fields:
            subprocess.run([sys.executable, scorer, train, scored, predictions, field], check=True)
        predictions.unlink()
        print_precisions(model, scored)


if __name__ == "__main__":
    main()
