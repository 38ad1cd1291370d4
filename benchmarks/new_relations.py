"""Withhold 15 relations of redocred from training, add them from 0, 1 and 5 examples, and compare with retraining."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from common import parser
from trials import fit, materials_of, print_row

from tailrex.data.bags import Bags
from tailrex.formats.labelled import read_bags
from tailrex.workflows.model import Model


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seed", type=int, default=1, help="draws the relations and examples; 0 chose the settings")
    given = arguments.parse_args()
    whole, rng = materials_of(given.data, "redocred", given.out), np.random.default_rng(given.seed)
    test, valid_facts = (
        read_bags(given.data / "redocred" / "test.jsonl.xz"),
        Counter(whole.valid.facts["relation"].to_pylist()),
    )
    eligible = [name for name, rows in whole.train.support.items() if 30 <= rows < 400 and valid_facts[name] >= 8]
    names = sorted(rng.choice(eligible, 15, replace=False).tolist())
    described = {row["id"]: f"{row['name']} {row['description']}" for row in whole.relations.to_pylist()}
    relation = whole.train.gold(names)[1]
    drawn = {name: rng.permutation(np.flatnonzero(relation == index)) for index, name in enumerate(names)}

    def withheld(bags: Bags, but: np.ndarray = np.zeros(0, int)) -> Bags:  # noqa: B008
        """Their pairs stay, as unrelated ones, which is how a graph without the relation would label them."""
        kept = (bags.gold(names)[1] < 0) | np.isin(np.arange(len(bags.facts)), but)
        return replace(bags, facts=bags.facts.filter(kept))

    def report(row: str, model: Model, start: float) -> None:
        seconds, found = time.perf_counter() - start, model.evaluate(test).per_relation
        print_row(row, [100 * np.mean([each.average_precision for each in found if each.relation in names]), seconds])

    listed = whole.relations.filter(~pc.field("id").isin(names))
    base = fit(replace(whole, train=withheld(whole.train), valid=withheld(whole.valid), relations=listed))
    print_row("chance", [100 * np.mean(test.gold(names)[1] >= 0) * len(test.facts) / len(test) / len(names), "-"])
    for count in (0, 1, 5):
        model, start = base, time.perf_counter()
        for name in names:
            examples = whole.train.select(whole.train.facts["pair"].to_numpy()[drawn[name][:count]])
            model = model.add_relation(name, described[name], examples)
        report(f"added from {count}", model, start)
    for count in (1, 5, None):
        train, start = (
            withheld(whole.train, np.concatenate([rows[:count] for rows in drawn.values()])),
            time.perf_counter(),
        )
        report(f"retrained with {count or 'all'}", fit(replace(whole, train=train, valid=withheld(whole.valid))), start)


if __name__ == "__main__":
    main()
