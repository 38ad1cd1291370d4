"""What the rest of tailrex asks of a reader."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from tailrex.data.documents import Document, Relation, Statement

STATED = 0.5
"""The score from which the evidence states the fact."""


class Reader(Protocol):
    @property
    def relations(self) -> Sequence[Relation]: ...

    def read(self, documents: Iterable[Document], min_score: float = STATED) -> Iterator[list[Statement]]:
        """For each document in turn, the facts that it states with at least `min_score`."""

    def save(self, folder: Path) -> None: ...
