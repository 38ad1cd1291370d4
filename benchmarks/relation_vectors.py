"""What each part of a relation's vector is worth, on the relations of FewRel that pretraining never saw.

Each has 50 sentences to draw examples from, and 100 others to be found among those of all FewRel's relations.
"""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from common import parser
from sklearn.metrics import average_precision_score

from tailrex.readers.document.catalogue import wording
from tailrex.readers.document.general import SHIPPED, load_general
from tailrex.readers.document.pretraining.sources import read_sources
from tailrex.readers.document.relations import relation_logits

EXAMPLES, DRAWS = (0, 5, 50), 10
SOUGHT, OF_OTHERS = 100, 25
PARTS = [
    "description",
    "description, relatives",
    "prototype",
    "description, prototype",
    "description, relatives, prototype",
]


@torch.no_grad()
def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--weights", type=Path, default=SHIPPED)
    given = arguments.parse_args()
    reader, sources = load_general(torch.device("cpu"), folder=given.weights), read_sources(given.data)
    withheld = json.loads((given.weights / "general.json").read_bytes())["withheld"]
    rows = [row for row, relation in enumerate(sources.relations) if relation.id in withheld]
    rng, sentences = np.random.default_rng(0), defaultdict(list)
    for example in (sources.sentences[row] for row in rng.permutation(len(sources.sentences))):
        if example.document.id.startswith("fewrel"):
            sentences[int(example.labels[0, 2])].append(example.document)

    pools = [torch.from_numpy(reader.embed_pairs(sentences[row][-max(EXAMPLES) :])) for row in rows]
    tested = [(row, each) for row, own in sentences.items() for each in own[: SOUGHT if row in rows else OF_OTHERS]]
    features = torch.from_numpy(reader.embed_pairs(each for _, each in tested))
    true = np.array([row for row, _ in tested])[:, None] == rows
    meanings = reader.encoder.meanings([wording(sources.relations[row]) for row in rows])
    taught = torch.tensor([bool(each.id) and each.id not in withheld for each in reader.catalogue.relations])

    def logits(parts: str, count: int) -> np.ndarray:
        prototypes = torch.stack([pool[rng.permutation(len(pool))[: max(count, 1)]].mean(0) for pool in pools])
        examples = torch.full((len(rows),), float(count * ("prototype" in parts)))
        relatives = taught.expand(len(rows), -1) & ("relatives" in parts)
        described, siblings = meanings * ("description" in parts), torch.zeros_like(relatives)
        vectors = reader.network.relations(described, siblings, prototypes, examples, relatives)
        return relation_logits(features, vectors).numpy()

    print(f"{len(rows)} relations in {len(tested)} sentences; mAP with {EXAMPLES} examples")
    for parts in PARTS:
        means = (np.mean([average_precision_score(true, logits(parts, n)) for _ in range(DRAWS)]) for n in EXAMPLES)
        print(f"{parts:35}", *(f"{100 * mean:6.1f}" for mean in means))
    for count in EXAMPLES:
        scores = logits(PARTS[-1], count)
        f1 = {cut: 200 * (true & (scores >= cut)).sum() / (true.sum() + (scores >= cut).sum()) for cut in range(-5, 3)}
        print(f"F1 with {count} examples, from a logit of", *(f"{cut}: {value:.0f}," for cut, value in f1.items()))


if __name__ == "__main__":
    main()
