"""Entities and facts, drawn from the name lists and the table of relations."""

import random
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple

_FEWEST = 4


class Entity(NamedTuple):
    id: str
    name: str
    aliases: tuple[str, ...]
    type: str


class Fact(NamedTuple):
    head: Entity
    relation: str
    tail: Entity


@dataclass(frozen=True)
class World:
    entities: dict[str, list[Entity]]
    """By type."""
    relations: dict[str, Any]
    facts: list[Fact]
    size: float


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((files("tailrex.demo_data") / f"{name}.toml").read_text("utf-8"))


def invent_world(rng: random.Random, size: float) -> World:
    """`size` is the share of the tables' entities and facts to make."""
    entities = {kind: _entities(kind, recipe, rng) for kind, recipe in _sized("names", "count", size).items()}
    relations = _sized("relations", "facts", size)
    facts: list[Fact] = []
    for relation, recipe in relations.items():
        if "implies" in recipe:  # a capital lies in its country
            pairs = [(fact.tail, fact.head) for fact in facts if fact.relation == recipe["implies"]]
        else:
            heads, tails = (entities[kind] for kind in recipe["types"])
            pairs = list(product(heads, tails))
        rng.shuffle(pairs)
        unique = {"head": slice(0, 1), "tail": slice(1, 2), "neither": slice(0, 2)}[recipe.get("unique", "head")]
        distinct = {pair[unique]: pair for pair in pairs if pair[0] != pair[1]}
        facts += [Fact(head, relation, tail) for head, tail in list(distinct.values())[: recipe["facts"]]]
    return World(entities, relations, facts, size)


def _sized(table: str, count: str, size: float) -> dict[str, Any]:
    return {name: row | {count: max(round(row[count] * size), _FEWEST)} for name, row in load(table).items()}


def _entities(kind: str, recipe: dict[str, Any], rng: random.Random) -> list[Entity]:
    names = rng.sample(["".join(parts) for parts in product(*recipe["parts"])], recipe["count"])
    endings = recipe.get("aliases", {}).items()
    return [
        Entity(
            f"{kind}{number}",
            name,
            tuple(name.removesuffix(old) + new for old, new in endings if name.endswith(old)),
            kind,
        )
        for number, name in enumerate(names, 1)
    ]
