"""A document as its reader gives it: the text, and what says where a passage of it comes from."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from tailrex.formats.grids import cell_text
from tailrex.formats.mentions import Mention

MAX_FIELD = 1000
"""Characters. A field is copied into every piece of evidence, and a longer one is content, not a reference."""
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
"""Keeps the number of a footnote from becoming part of the name before it."""


class Place(NamedTuple):
    """It lasts from `start` in the text until the next place."""

    start: int
    page: int | None = None
    section: str | None = None


class Article(NamedTuple):
    text: str
    id: str = ""
    """Empty where the file's name serves."""
    fields: Mapping[str, Any] = MappingProxyType({})
    """The rest of its record, as the file has it."""
    places: Sequence[Place] = ()
    mentions: Sequence[Mention] = ()
    offset: int = 0
    """Where `text` begins, if it is a piece of a longer document."""


class Block(NamedTuple):
    """A paragraph, an item or a cell."""

    text: str
    opens: str | None = None
    """The section that begins with it. An empty name only ends the one before."""
    page: int | None = None


def outlined(blocks: Iterable[Block], **fields: Any) -> Article:
    """The blocks that hold text, a line each."""
    lines, places, size, section = [], [Place(0)], 0, None
    for block in blocks:
        if block.opens is not None:
            section = " ".join(block.opens.split())[:MAX_FIELD] or None
        if line := block.text.strip():
            if places[-1][1:] != (block.page, section):
                places.append(Place(size, block.page, section))
            lines.append(line)
            size += len(line) + 1
    return Article("\n".join(lines), fields=fields, places=places[1:])


def short_fields(article: Article) -> tuple[dict[str, str], list[str]]:
    """The fields that can serve as a reference, as text, and the names of those that are too large.

    Those of an inner object are named like `metadata.url`.
    """
    flat: dict[str, Any] = {}
    for name, value in article.fields.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        elif name and not (name.lower().endswith("id") and cell_text(value) == article.id):
            flat[name] = value
    short, large = {}, []
    for name, value in flat.items():
        if (text := _reference(value)) is None or len(text) > MAX_FIELD:
            large.append(name)
        elif text:
            short[cell_text(name)] = text
    return short, large


def _reference(value: Any) -> str | None:
    if not isinstance(value, list):
        return None if isinstance(value, dict | bytes) else cell_text(value)
    is_flat = len(value) <= MAX_FIELD / 10 and not any(isinstance(item, dict | list | tuple | bytes) for item in value)
    return "|".join(map(cell_text, value)) if is_flat else None
