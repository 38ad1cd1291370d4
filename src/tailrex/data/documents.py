"""Documents with their mentions, the relations to look for, and what a reader finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

Span = tuple[int, int]
"""Code points of a text, end excluded."""

KINDS = ("person", "organization", "location", "time", "number", "other")
"""The types that `general` gives to mentions."""
VALUE_KINDS = ("time", "number")


class Entity(NamedTuple):
    id: str
    """For a value, its normal form."""
    name: str
    types: tuple[str, ...] = ()
    """As the user gave them, or one of `KINDS`."""
    is_new: bool = False
    """It was found in the text, and is in no table."""


class Mention(NamedTuple):
    entity: int
    """An index into the document's `entities`."""
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    """Sentences and mentions are in the order of the text, and no mention crosses the end of a sentence."""

    id: str
    text: str
    sentences: Sequence[Span]
    entities: Sequence[Entity]
    mentions: Sequence[Mention]


class Relation(NamedTuple):
    id: str
    name: str = ""
    description: str = ""
    parent: str = ""
    """The node above it in the relation tree."""
    head_types: tuple[str, ...] = ()
    """Empty where any type will do."""
    tail_types: tuple[str, ...] = ()
    symmetric: bool = False
    inverse: str = ""
    """The id of the relation that holds the other way round."""
    examples: tuple[Document, ...] = ()
    """In each, the relation holds from the first entity to the second."""


class Evidence(NamedTuple):
    """All spans count in the document's text."""

    passage: Span
    """Whole sentences, which hold both mentions."""
    head_span: Span
    tail_span: Span
    sentences: tuple[int, ...]
    """The sentences that the fact rests on, as indices into the document's."""
    score: float


class Statement(NamedTuple):
    """A fact as one document states it."""

    head: int
    """An index into the document's `entities`, like `tail`."""
    relation: int
    """An index into the reader's `relations`."""
    tail: int
    evidence: list[Evidence]
    """Best first, and never empty."""

    @property
    def score(self) -> float:
        return self.evidence[0].score
