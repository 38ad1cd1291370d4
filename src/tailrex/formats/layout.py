"""The columns of one kind of table, and the headers that they go by."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from tailrex.formats.cells import prose_of, unpacked
from tailrex.formats.choosing import Candidates, Column, Rule, UnsettledError
from tailrex.formats.grids import cell_text
from tailrex.formats.source import Source

_NEO4J = {"ID": "id", "START_ID": "startid", "END_ID": "endid", "TYPE": "relationtype", "LABEL": "types"}
_NEO4J_HEADER = re.compile(rf"\w*:({'|'.join(_NEO4J)})\b.*")
_NEO4J_TYPE = re.compile(r":(string|int|long|float|double)(\[\])?$")
_SHOWN_CHARACTERS = 1000


@dataclass(frozen=True, eq=False)
class Layout:
    names: dict[str, str]
    """Each column and its accepted headers, best first, separated by spaces and spelled as `_plain` leaves them."""
    required: tuple[str, ...]
    bare: tuple[str, ...] = ()
    """The order of the columns in a file without a header, if that is allowed."""
    raw: tuple[str, ...] = ()
    """Columns whose values in a record stay as they are, instead of becoming stripped text."""
    several: tuple[str, ...] = ()
    """Columns where a list or an object comes as such. In any other it becomes text."""
    rules: tuple[Rule, ...] = ()
    option: str = ""
    """The option that takes such a file, for messages."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    others: bool = False
    """Whether each row ends with a dict of its cells by header, without the required and the raw ones."""

    def other_cells(self, header: Iterable[str], cells: Iterable[Any], found: dict[str, int]) -> list[Any]:
        """What `others` adds to a row."""
        if not self.others:
            return []
        taken = [found.get(name) for name in (*self.required, *self.raw)]
        return [{name: cell for at, (name, cell) in enumerate(zip(header, cells, strict=False)) if at not in taken}]

    def find(self, header: Iterable[str]) -> dict[str, int]:
        """The position of each column that the header has."""
        plain = [_plain(cell) for cell in header]
        found = {column: [name for name in names.split() if name in plain] for column, names in self.names.items()}
        return {column: plain.index(names[0]) for column, names in found.items() if names}

    def fits(self, header: Iterable[str]) -> bool:
        return self.find(header).keys() >= set(self.required)

    def as_chosen(self, source: Source) -> "Layout":
        """With the headers that the user chose after the path. An empty one leaves its column out."""
        if not source.chosen:
            return self
        if unknown := source.chosen.keys() - self.names.keys():
            raise source.error(
                f"such a table has no column {min(unknown)!r} to choose", f"It has: {', '.join(self.names)}."
            )
        names = {}
        for name, headers in self.names.items():
            # An id may be the name too.
            taken = {_plain(header) for other, header in source.chosen.items() if {name, other} != {"id", "name"}}
            kept = " ".join(header for header in headers.split() if header not in taken)
            names[name] = _plain(source.chosen[name]) if name in source.chosen else kept
        return replace(self, names=names, chosen=source.chosen)

    def choose(self, source: Source, header: Sequence[str], rows: Sequence[Sequence[Any]], at: int) -> dict[str, int]:
        """`find` for a header that fits, where the cells of the first `rows` have their say."""
        columns = [
            Column(index, str(title), _plain(title), [text for row in rows for text in _shown(row[index : index + 1])])
            for index, title in enumerate(header)
        ]
        found = {}
        for name, keys in self.names.items():
            named = [each for key in keys.split() for each in columns if each.key == key]
            named = [each for each in named if each.header == self.chosen.get(name)] or named
            found[name] = [each for each in named if each.cells] or named
        taken = {_plain(title) for title in self.chosen.values()}
        try:
            found = self._settled(found, [each for each in columns if each.key not in taken])
        except UnsettledError as doubt:
            shown = " or ".join(repr(each.header[:40]) for each in doubt.among)
            remedy = f"Choose one after the path, as in {self.example(source, doubt.wanted, doubt.among[0].header)}"
            cause = f"the cells do not show whether the {doubt.wanted} is in the column {shown}"
            raise source.error(cause, f"{remedy}, or rename the others.", at) from None
        chosen = {name: each[0].position for name, each in found.items() if each}
        source.took({name: columns[index].header for name, index in chosen.items()})
        return chosen

    def _settled(self, found: Candidates, free: list[Column]) -> Candidates:
        for rule in self.rules:
            try:
                settled = rule(found, free)
            except UnsettledError as doubt:
                if doubt.wanted in self.chosen:
                    continue
                raise
            for name in settled.keys() & found.keys() - self.chosen.keys():
                allowed = free + found[name] + (found["id"] if name == "name" else [])
                found[name] = [each for each in settled[name] if each in allowed]
        for name in (*self.required, "name"):
            twins = [each for each in found.get(name, ()) if each.key == found[name][0].key]
            if any(each.cells != twins[0].cells for each in twins):
                raise UnsettledError(name, twins)
        return found

    def example(self, source: Source, name: str, header: str) -> str:
        choices = ",".join(f"{column}={title}" for column, title in {**self.chosen, name: header}.items())
        return f'{self.option} "{source.path.name}@{choices}"'.strip()


def _shown(cells: Sequence[Any]) -> list[str]:
    texts = (prose_of(cell) if isinstance(cell, list | dict) else cell_text(cell) for cell in map(unpacked, cells))
    return [text[:_SHOWN_CHARACTERS] for text in texts if text]


@lru_cache(1024)
def _plain(header: str) -> str:
    """A header without case, punctuation or a note in brackets."""
    header = str(header)[:80]
    if ":" in header and (special := _NEO4J_HEADER.fullmatch(header)):
        return _NEO4J[special[1]]
    return re.sub(r"\(.*?\)|[\W_]", "", _NEO4J_TYPE.sub("", header).casefold())
