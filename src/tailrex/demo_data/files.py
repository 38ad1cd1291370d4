"""The invented world as the files that a user would bring."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from tailrex.data.tables import TRIPLES
from tailrex.demo_data.articles import write_articles
from tailrex.demo_data.world import invent_world, load
from tailrex.storage import new_file

_WITHHOLD_EVERY = 5


@dataclass(frozen=True)
class DemoInputs:
    kg: Path
    entities: Path
    relations: Path
    corpus: Path
    withheld: pa.Table
    """`TRIPLES` that the corpus states and the graph lacks."""


def write_demo_inputs(folder: Path, seed: int = 0, *, size: float = 1, stories: bool = False) -> DemoInputs:
    """Write a model-written graph and corpus into `folder`, with a fifth of each relation's facts withheld.

    The `stories` are a few more articles, with relations of which the graph has no fact.
    """
    rng = random.Random(seed)
    world = invent_world(rng, size)
    articles = write_articles(world, rng)
    # Facts are grouped by relation and in random order within each.
    facts = [(head.id, relation, tail.id) for head, relation, tail in world.facts]
    withheld = facts[::_WITHHOLD_EVERY]
    known = [fact for number, fact in enumerate(facts) if number % _WITHHOLD_EVERY]
    entities = [(e.id, e.name, "|".join(e.aliases), e.type) for group in world.entities.values() for e in group]
    relations = [(relation, recipe["name"], recipe["description"]) for relation, recipe in world.relations.items()]
    if stories:
        told = load("stories")
        articles = told["articles"] | articles
        entities += [(name, name, "", kind) for kind, names in told["entities"].items() for name in names]
        relations += [(relation, name, description) for relation, (name, description) in told["relations"].items()]
    documents = [json.dumps({"id": title, "text": text}, ensure_ascii=False) for title, text in articles.items()]
    return DemoInputs(
        kg=_write(folder / "kg.tsv", map("\t".join, [TRIPLES.names, *known])),
        entities=_write(folder / "entities.tsv", map("\t".join, [("id", "name", "aliases", "types"), *entities])),
        relations=_write(folder / "relations.tsv", map("\t".join, [("id", "name", "description"), *relations])),
        corpus=_write(folder / "corpus.jsonl", documents),
        withheld=pa.table(list(zip(*withheld, strict=True)), schema=TRIPLES),
    )


def _write(path: Path, lines: Iterable[str]) -> Path:
    with new_file(path) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path
