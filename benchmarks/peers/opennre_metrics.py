"""Time OpenNRE's metrics. Argument: an npz file of `scores` [pairs, relations] and each pair's label, 0 for NA."""

import sys
import warnings
from types import SimpleNamespace

import opennre_harness  # noqa: F401

# isort: split
import numpy as np
from measure import report, timed
from opennre.framework import BagREDataset


def main(path: str) -> None:
    scores, labels = (np.load(path)[name] for name in ("scores", "labels"))
    names, pairs = (
        [f"r{column + 1}" for column in range(scores.shape[1])],
        [(f"h{n}", f"t{n}") for n in range(len(labels))],
    )
    data = SimpleNamespace(
        rel2id={name: index for index, name in enumerate(["NA", *names])},
        facts={(*pair, f"r{label}"): 1 for pair, label in zip(pairs, labels, strict=True) if label},
    )
    results = [
        {"entpair": pair, "relation": name, "score": score}
        for pair, row in zip(pairs, scores.tolist(), strict=True)
        for name, score in zip(names, row, strict=True)
    ]
    warnings.simplefilter("ignore")  # of relations that are never predicted
    metrics, seconds = timed(BagREDataset.eval, data, results)
    report(seconds=seconds, auc=float(metrics["auc"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
