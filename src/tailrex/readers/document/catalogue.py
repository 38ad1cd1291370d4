"""The relations that a reader was pretrained on, and which of them a user's relation is."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tailrex.data.documents import Relation

_WIKIDATA_ID = re.compile(r"(?:wdt?:|https?://www\.wikidata\.org/.*[/:])?(P\d+)")


class Known(NamedTuple):
    row: int
    inverted: bool = False


@cache
def _table() -> list[tuple[Relation, list[str]]]:
    table = tomllib.loads(Path(__file__).with_name("general.toml").read_text("utf-8"))
    return [
        (Relation(id, name, description, parent, symmetric=id in table["symmetric"]), others.split("|"))
        for parent, members in table["relations"].items()
        for id, (name, description, others) in members.items()
    ]


def default_relations() -> list[Relation]:
    return [relation for relation, _ in _table()]


def other_names() -> dict[str, list[str]]:
    """By id. A name that begins with ^ is the inverse's."""
    return {relation.id: list(filter(None, names)) for relation, names in _table()}


def plain_name(relation: Relation) -> str:
    """In lower-case words. Without a name, the last part of the id: `dbo:birthPlace` gives "birth place"."""
    given = relation.name and relation.name != relation.id
    name = relation.name if given else re.split(r"[/#:]", relation.id.rstrip("/"))[-1]
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split())


def wording(relation: Relation) -> str:
    """The text whose embedding stands for the relation's meaning."""
    return ": ".join(filter(None, [plain_name(relation), relation.description]))


class Catalogue:
    def __init__(self, relations: Sequence[Relation]) -> None:
        self.relations = list(relations)
        self._rows = {relation.id: row for row, relation in enumerate(relations)}
        # The first relation with a name keeps it, and the default ones come first.
        self._named = {plain_name(relation): Known(row) for row, relation in reversed(list(enumerate(relations)))}
        for id, names in other_names().items():
            if id in self._rows:
                self._named |= {name.lstrip("^"): Known(self._rows[id], name.startswith("^")) for name in names}

    def by_id(self, id: str) -> Known | None:
        match = _WIKIDATA_ID.fullmatch(id)
        return Known(self._rows[match[1]]) if match and match[1] in self._rows else None

    def by_name(self, relation: Relation) -> Known | None:
        return self._named.get(name) if (name := plain_name(relation)) else None
