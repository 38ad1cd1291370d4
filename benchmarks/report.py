"""The report and the exports on many generated facts, and the search for contradictions in a large graph."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from common import parser
from screenshot import new_page

import tailrex
from tailrex.facts.contradictions import contradictions
from tailrex.formats.facts import FACTS, SOURCES
from tailrex.report.page import write_page

RELATIONS = 200
ACTIONS = {
    "first search": "set('words', 'w17')",
    "later search": "set('words', 'w17 w23')",
    "clear the search": "set('words', '')",
    "filter by score": "set('score', '0.5')",
    "filter by relation": "set('relation', 'r7')",
    "open the queue": "location.hash = 'queue'; dispatchEvent(new Event('hashchange'))",
    "accept a fact": "document.querySelector('#list [value=accept]').click()",
    "open an entity": "document.querySelector('#list h3 a').click(); dispatchEvent(new Event('hashchange'))",
}
# Up to and including layout, which reading a height forces.
TIMED = """() => {
  const form = document.forms[0], start = performance.now();
  const set = (name, value) => { form.elements[name].value = value; form.dispatchEvent(new Event("input")); };
  %s;
  document.body.offsetHeight;
  return performance.now() - start;
}"""


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.2f} s")


def triples(count: int, entities: int, rng: np.random.Generator) -> pa.Table:
    def ids(prefix: str, among: int) -> pa.Array:
        return pc.binary_join_element_wise(prefix, pa.array(rng.integers(among, size=count)).cast(pa.string()), "")

    return pa.table({"head": ids("e", entities), "relation": ids("r", RELATIONS), "tail": ids("e", entities)})


def generated_facts(count: int, rng: np.random.Generator) -> pa.Table:
    """Each has an explanation, and one or two sentences of its own, of about 200 characters."""
    words = np.array([f"w{n}" for n in range(20_000)], object)
    rows = triples(count, count // 2, rng).to_pylist()
    for index, row in enumerate(rows):
        where = {"document": f"d{index // 10}", "head_span": [0, 5], "tail_span": [20, 30], "score": rng.random()}
        texts = map(" ".join, words[rng.integers(len(words), size=(1 + index % 2, 31))])
        nearest = [{"relation": row["relation"], "similarity": value} for value in rng.random(3)]
        row |= {"head_name": f"Name {row['head']}", "tail_name": f"Name {row['tail']}", "score": 1 - index / count}
        row |= {"text_score": rng.random(), "priority": rng.random()}
        row["evidence"] = [where | {"text": text} for text in texts]
        row["explanation"] = dict(zip(SOURCES, rng.normal(size=4), strict=True), prototypes=nearest)
    return pa.Table.from_pylist(rows, FACTS)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--facts", type=int, default=100_000)
    arguments.add_argument("--triples", type=int, default=10_000_000)
    given, rng = arguments.parse_args(), np.random.default_rng(0)
    facts, report = generated_facts(given.facts, rng), given.out / "report" / "report.html"
    known = triples(given.triples, given.triples // 5, rng)
    with timed(f"contradictions among {len(known):,} triples"):
        contradictions(facts, known)
    with timed(f"write the page of {len(facts):,} facts"):
        write_page(report, facts, support={f"r{n}": n for n in range(RELATIONS)})
    print(f"size: {report.stat().st_size / 1e6:.0f} MB")
    with new_page() as page:
        with timed("load"):
            page.goto(report.resolve().as_uri())
            page.wait_for_selector("#list > li")
        for name, action in ACTIONS.items():
            print(f"{name}: {page.evaluate(TIMED % action):.0f} ms")
    for name in ("csv", "jsonl", "parquet", "rdf", "neo4j"):
        with timed(f"export as {name}"):
            tailrex.export(facts, report.with_name(f"facts-{name}"), format=name)


if __name__ == "__main__":
    main()
