"""Every system of the two papers on wikifb, and those that need only text on GDS. Run it again to resume."""

import logging

from common import HERE, parser, side_inputs

import tailrex
from tailrex.report.tables import to_markdown

THREE_SEEDS = ["pcnn-att", "pa-trp", "lekan"]
OUR_OWN = ["fast", "accurate", "fast-transformer"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("benchmark", choices=["wikifb", "gds"])
    arguments.add_argument("--only", nargs="+", help="presets to run, where several processes share the work")
    given = arguments.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    folder, out = given.data / given.benchmark, given.out / f"papers-{given.benchmark}"
    presets = {name: preset for name, preset in tailrex.presets().items() if name not in OUR_OWN}

    if given.benchmark == "gds":
        names = given.only or [name for name, preset in presets.items() if not (preset.sides or preset.needs_types)]
        corpus = side_inputs(given.data, "wikifb")["corpus"]  # for word vectors only
        results = tailrex.compare(
            folder / "dev.tsv.xz", folder / "test.tsv.xz", out, names, valid_share=0.2, corpus=corpus
        )
        print(to_markdown(results, {"auc": "AUC", "precision": "Precision", "recall": "Recall", "f1": "F1"}))
        return

    files = {path.stem: path for path in [*(HERE / "budgets").glob("*.toml"), HERE / "pcnn-att-drawn.toml"]}
    names = given.only or [*presets, "pcnn-att-drawn"]
    data = folder / "train.jsonl.xz", folder / "test.jsonl.xz", out
    inputs = {"valid": folder / "valid.jsonl.xz", **side_inputs(given.data, "wikifb")}
    repeated = [name for name in THREE_SEEDS if name in names]
    results = tailrex.compare(*data, [files.get(name, name) for name in names], **inputs)
    if repeated:
        results |= tailrex.compare(*data, repeated, seeds=range(3), **inputs)
    print(to_markdown(results))


if __name__ == "__main__":
    main()
