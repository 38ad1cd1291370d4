"""What each part of a relation's vector is worth, on relations that pretraining never saw.

Give a folder of weights that were pretrained with `--withhold`. Examples are pairs of docred's training documents, and
the measure is the mean average precision over the pairs of `valid`.
"""

import json
from pathlib import Path

import numpy as np
import torch
from common import parser
from sklearn.metrics import average_precision_score

from tailrex.readers.document.catalogue import wording
from tailrex.readers.document.excerpts import Excerpt
from tailrex.readers.document.general import load_general
from tailrex.readers.document.pretraining.sources import read_sources
from tailrex.readers.document.probe import pair_table
from tailrex.readers.document.relations import relation_logits

EXAMPLES, DRAWS = (0, 5, 50), 10
PARTS = (
    "description",
    "description, relatives",
    "prototype",
    "description, prototype",
    "description, relatives, prototype",
)


def excerpts(examples: list, rows: list[int]) -> list[Excerpt]:
    labels = ([(*map(int, label[:3]), True) for label in each.labels if label[2] in rows] for each in examples)
    return [Excerpt(each.document, own) for each, own in zip(examples, labels, strict=True)]


@torch.no_grad()
def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("weights", type=Path)
    given = arguments.parse_args()
    reader, sources = load_general(torch.device("cpu"), folder=given.weights), read_sources(given.data)
    withheld = json.loads((given.weights / "general.json").read_bytes())["withheld"]
    rows = [row for row, relation in enumerate(reader.relations) if relation.id in withheld]
    relations, known, module = (
        [reader.relations[row] for row in rows],
        reader.catalogue.relations,
        reader.network.relations,
    )

    shown, counts = [], np.zeros(len(reader.relations))
    for excerpt in excerpts(sources.partial, rows):
        if any(counts[label[2]] < 80 for label in excerpt.labels):
            shown.append(excerpt)
            np.add.at(counts, [label[2] for label in excerpt.labels], 1)
    train = pair_table(reader, shown, False)[0].columns(rows)
    valid = pair_table(reader, excerpts([*sources.complete, *sources.held_out], rows), False)[0].columns(rows)

    meanings = reader.encoder.meanings(list(map(wording, relations)))
    siblings = torch.tensor([[each.parent == other.parent for other in known] for each in relations])
    lenders = torch.tensor([other.id not in withheld for other in known]).expand(len(rows), -1)
    rng = np.random.default_rng(0)

    def mean_precision(parts: str, count: int) -> float:
        pools = [train.features[column > 0] for column in train.labels.T]
        prototypes = torch.stack([pool[rng.permutation(len(pool))[: max(count, 1)]].mean(0) for pool in pools])
        examples = torch.full((len(rows),), float(count * ("prototype" in parts)))
        relatives = lenders & ("relatives" in parts)
        logits = relation_logits(
            valid.features, module(meanings * ("description" in parts), siblings, prototypes, examples, relatives)
        )
        columns = zip(valid.labels.T > 0, logits.T, valid.weights.T, strict=True)
        return float(
            np.mean([average_precision_score(true, score, sample_weight=weight) for true, score, weight in columns])
        )

    print(f"{len(rows)} relations, {int((valid.labels > 0).sum())} facts; examples: {EXAMPLES}")
    for parts in PARTS:
        means = (np.mean([mean_precision(parts, count) for _ in range(DRAWS if count else 1)]) for count in EXAMPLES)
        print(f"{parts:35}", *(f"{100 * mean:6.1f}" for mean in means))


if __name__ == "__main__":
    main()
