"""Text about the invented world: one short article for each entity that something is said of."""

import random
import re
from collections import defaultdict

from tailrex.demo_data.world import Entity, World, load

_CHATTER = 1300
_DENIALS_PER_FACT = 0.2
_SENTENCES_PER_FACT = (1, 2, 2, 2, 3, 3)
_SLOT = re.compile(r"\{(\w+)\}")


def write_articles(world: World, rng: random.Random) -> dict[str, str]:
    """Each article's text by the name of its subject. Every fact is stated at least once."""
    chatter = load("chatter")
    drafts: dict[Entity, list[tuple[str, dict[str, Entity]]]] = defaultdict(list)
    for head, relation, tail in world.facts:
        templates = world.relations[relation]["templates"]
        for template in rng.sample(templates, rng.choice(_SENTENCES_PER_FACT)):
            drafts[rng.choice((head, head, tail))].append((template, {"h": head, "t": tail}))

    related = {frozenset((fact.head, fact.tail)) for fact in world.facts}
    for recipe in world.relations.values():
        for _ in range(round(recipe["facts"] * _DENIALS_PER_FACT) + 1 if "denials" in recipe else 0):
            head, tail = (rng.choice(world.entities[kind]) for kind in recipe["types"])
            if head != tail and frozenset((head, tail)) not in related:
                drafts[head].append((rng.choice(recipe["denials"]), {"h": head, "t": tail}))

    subjects = list(drafts)
    for _ in range(round(_CHATTER * world.size)):
        drafts[rng.choice(subjects)].append((rng.choice(chatter["sentences"]), {}))

    articles, years = {}, dict[tuple[Entity, Entity], int]()
    for subject, sentences in drafts.items():
        rng.shuffle(sentences)
        named: list[Entity] = []
        articles[subject.name] = " ".join(
            _fill(_vary(template, chatter, rng), given, named, years, world, rng) for template, given in sentences
        )
    return articles


def _vary(template: str, chatter: dict[str, list[str]], rng: random.Random) -> str:
    draw = rng.random()
    if draw < 0.15:
        return f"{rng.choice(chatter['openers'])}, {template[0].lower()}{template[1:]}"
    return f"{template[:-1]}, {rng.choice(chatter['closers'])}." if draw < 0.3 else template


def _fill(
    template: str,
    given: dict[str, Entity],
    named: list[Entity],
    years: dict[tuple[Entity, Entity], int],
    world: World,
    rng: random.Random,
) -> str:
    """A sentence. It adds to the entities that the article has `named`, and to the `years` that pairs were given."""
    here = list(given.values())

    def fill_slot(slot: re.Match[str]) -> str:
        if slot[1] == "year":
            year = rng.randint(1950, 2015)
            return str(years.setdefault((given["h"], given["t"]), year) if given else year)
        entity = given.get(slot[1])
        while entity is None or (slot[1] not in given and entity in here):
            entity = rng.choice(world.entities[slot[1].lower()])
        here.append(entity)
        surname = entity.name.split()[-1]
        bearers = {other for other in named if other.name.endswith(f" {surname}")}
        named.append(entity)
        if entity.type == "person" and bearers == {entity} and rng.random() < 0.5:
            return surname
        return rng.choice((entity.name, *entity.aliases))

    return _SLOT.sub(fill_slot, template)
