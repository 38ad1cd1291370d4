"""The reader on text that people labelled, through the command, by the data's own reference scorers."""

import json
import os
import subprocess
import sys
import time
from argparse import Namespace

from common import TAILREX, options, parser


def tailrex(*arguments: object, **named: object) -> None:
    start = time.perf_counter()
    subprocess.run([TAILREX, *map(str, arguments), *options(named), "--force"], check=True, stdout=subprocess.DEVNULL)
    print(f"  {arguments[0]}: {time.perf_counter() - start:.0f} s", flush=True)


def score(given: Namespace, scorer: str, *arguments: object) -> None:
    """The scorers that call tailrex look for it on the path."""
    environment = os.environ | {"PATH": f"{TAILREX.parent}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, given.data.parent / "tools" / scorer, *map(str, arguments)]
    subprocess.run(command, check=True, env=environment)


def given_mentions(given: Namespace) -> None:
    gold, out = given.data / "docred" / f"{given.split}.json.xz", given.out / "submission.json"
    tailrex("predict", "general", gold, format="docred", out=out)
    score(given, "score_docred.py", gold, out)


def raw_text(given: Namespace) -> None:
    folder, out = given.data / "docred", given.out / "raw-text.jsonl"
    tailrex("extract", "general", corpus=folder / f"{given.split}.corpus.jsonl.xz", out=out)
    score(given, "score_facts.py", folder / f"{given.split}.gold.jsonl.xz", out)


def job(given: Namespace, name: str, graph: str | None) -> None:
    """`run` on the training text, then `extract` on the split's."""
    folder, out = given.data / name, given.out / f"{name}-{graph}"
    entities, known = folder / "entities.tsv.xz", {"kg": folder / graph} if graph else {}
    inputs = {"entities": entities, "relations": folder / "relations.tsv", "corpus": folder / "train.corpus.jsonl.xz"}
    tailrex("run", **inputs, **known, out=out)
    print(" ", json.loads((out / "model" / "config.json").read_bytes())["training"].get("adaptation"), flush=True)
    facts = out.with_name(f"{out.name}.jsonl")
    tailrex("extract", out / "model", corpus=folder / f"{given.split}.corpus.jsonl.xz", out=facts)
    score(given, "score_facts.py", folder / f"{given.split}.gold.jsonl.xz", facts, entities, *known.values())


def cases(given: Namespace) -> None:
    for flags in ((), ("--without-entities",)):
        score(given, "score_cases.py", "general", given.data / "cases" / "cases.jsonl", *flags)


def described(given: Namespace) -> None:
    file, out = given.data / "core" / "valid.jsonl.xz", given.out / "core.jsonl"
    tailrex("predict", "general", file, "--top-k", 0, relations=file.with_name("relations.tsv"), out=out)
    score(given, "score.py", file, file, out, "text_score")


ROWS = {
    "given-mentions": given_mentions,
    "raw-text": raw_text,
    "docred-job": lambda given: job(given, "docred", "kg.tsv.xz"),
    "cdr-job": lambda given: job(given, "cdr", "kg.tsv"),
    "cdr-50": lambda given: job(given, "cdr", "kg-50.tsv"),
    "cdr-no-graph": lambda given: job(given, "cdr", None),
    "cases": cases,
    "core": described,
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("rows", nargs="+", choices=ROWS)
    arguments.add_argument("--split", choices=["valid", "test"], default="test", help="tune on valid alone")
    given = arguments.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    for row in given.rows:
        print(row, flush=True)
        ROWS[row](given)


if __name__ == "__main__":
    main()
