"""Simulate 500 decisions on half of redocred's validation documents, by the review queue and at random."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from common import parser
from trials import fit, halves, materials_of, print_row

from tailrex.data.matching import is_among
from tailrex.evaluation.summary import evaluate_scores
from tailrex.formats.labelled import read_bags
from tailrex.training.reviews import with_feedback

DECISIONS = 500


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    given = arguments.parse_args()
    materials = materials_of(given.data, "redocred", given.out)
    pool, valid = halves(materials.valid)
    materials, test = replace(materials, valid=valid), read_bags(given.data / "redocred" / "test.jsonl.xz")
    support, results = materials.train.support, {"no review": [], "queue": [], "random": []}
    for seed in range(given.seeds):
        models, counts = {"no review": fit(materials, seed)}, {"no review": [0, 0]}
        offered = pa.concat_tables(models["no review"].new_facts(pool)[:2])
        orders = np.argsort(-offered["priority"].to_numpy()), np.random.default_rng(seed).permutation(len(offered))
        for name, order in zip(("queue", "random"), orders, strict=True):
            shown = offered.take(order[:DECISIONS])
            accepted = is_among(shown, pool.triples())
            rare = np.array([support[relation] < 100 for relation in shown["relation"].to_pylist()])
            counts[name] = [rare.sum(), (rare & accepted).sum()]
            models[name] = fit(
                with_feedback(materials, shown.append_column("accepted", pa.array(accepted)), pool), seed
            )
        for name, model in models.items():  # the tail stays what it was before the review
            found = evaluate_scores(model.scores(test), test, model.relations, support).to_dict()
            results[name].append([*counts[name], 100 * found["auc"], 100 * found["tail_map"]])
            print_row(f"{name}, seed {seed}, of {len(offered)} facts", results[name][-1])
    for name, rows in results.items():
        print_row(
            name,
            [
                f"{mean:.1f} ± {spread:.1f}"
                for mean, spread in zip(np.mean(rows, 0), np.std(rows, 0, ddof=1), strict=True)
            ],
        )


if __name__ == "__main__":
    main()
