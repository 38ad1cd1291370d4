"""What relations are called where people read them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from textwrap import shorten

from tailrex.data.tree import name_parts

_PATH = re.compile(r"[\w./:#~%-]+")
_OPAQUE = re.compile(r"[^\W\d]*[_:]?\d+")
"""Such as P19 or RO_0002200."""
_BETWEEN_WORDS = re.compile(r"_+|(?<=[a-z])(?=[A-Z][a-z])")


def relation_names(ids: Iterable[str], names: Mapping[str, str], descriptions: Mapping[str, str]) -> dict[str, str]:
    """Each one's given name, or else its id in words. Two that would read alike also say where they belong."""
    plain = {id: names.get(id) or _from_id(id, descriptions.get(id)) for id in ids}
    shared = Counter(plain.values())
    placed = {id: name if shared[name] == 1 else f"{name} ({_branch(id)})" for id, name in plain.items()}
    shared = Counter(placed.values())
    return {id: name if shared[name] == 1 else f"{plain[id]} ({id})" for id, name in placed.items()}


def in_words(part: str) -> str:
    """`place_of_birth`, `placeOfBirth` and `PLACE_OF_BIRTH` all read "place of birth"."""
    words = _BETWEEN_WORDS.sub(" ", part).strip()
    return part if words in (part, "") or " " in part else words.lower()


def _from_id(id: str, description: str | None) -> str:
    last = name_parts(id)[-1] if _PATH.fullmatch(id) else id
    if not _OPAQUE.fullmatch(last):
        return in_words(last)
    return shorten(description, 40, placeholder="…") if description and description != " ".join(name_parts(id)) else id


def _branch(id: str) -> str:
    return in_words(parts[-2]) if len(parts := name_parts(id)) > 1 else id
