"""Model-written text: templates with typed slots, which are filled with random names.

Wikipedia's opening paragraphs have few denials, hedges, questions or near misses, and few fields. These supply them.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from tailrex.data.documents import Document, Entity, Mention, Relation
from tailrex.readers.document.catalogue import default_relations
from tailrex.readers.document.learning import Example
from tailrex.readers.document.pretraining.rules import Rules

Item = TypeVar("Item")

FOLDER = Path(__file__).with_name("written")

_SLOT = re.compile(r"\{(([a-z]+)\d)(\.last)?\}")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z{\"])|(?<=[.?!]\")\s+(?=[A-Z{])")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_SLOTS = {
    "person": "person man woman character",
    "location": "city region country nationality continent river lake mountain building",
    "organization": "company org school party team league band army parliament network label religion",
    "time": "date year",
    "number": "number",
    "other": "award event war language film book song album show game product platform artwork",
}
_KIND_OF = {slot: (kind,) for kind, slots in _SLOTS.items() for slot in slots.split()}
_TITLES = {"film", "book", "song", "album", "show", "game", "artwork"}
_OTHER_FAMILY = 0.15
"""The coverage of the relations that a template's writer did not have in mind."""


class Template(NamedTuple):
    text: str
    facts: list[list[str]]
    """Head slot, relation and tail slot."""

    @property
    def is_one_clause(self) -> bool:
        """A frame around it then governs its only fact. An apposition would stay true inside a denial."""
        return len(_SLOT.findall(self.text)) == 2 and bool(re.fullmatch(r"[^,;:.?!()\"]{1,60}\.", self.text))


class Written:
    """`everyday` templates state the default relations, and those of the `fields` state relations of their own."""

    def __init__(self) -> None:
        tables = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in FOLDER.glob("*.toml")}
        self._frames, self._fillers = tables["frames"], tables["names"] | tables["terms"]
        self.relations: list[tuple[Relation, list[str]]] = []
        self.everyday: list[Template] = []
        self.fields: list[Template] = []
        for path in sorted(FOLDER.glob("*.txt")):
            for line in path.read_text("utf-8").splitlines():
                cells = [cell.strip() for cell in line.removeprefix("=").split("|")]
                if line.startswith("="):
                    self.relations.append((Relation(cells[0], cells[1], cells[2]), cells[3].split(", ")))
                elif line.strip() and not line.startswith("#"):
                    template = Template(cells[0], [fact.split() for fact in cells[1].split(";") if fact.strip()])
                    (self.fields if path.stem.startswith("fields") else self.everyday).append(template)

    def framed(self, template: Template, rng: np.random.Generator) -> Template:
        stating = rng.random() < 0.45
        frame = _any(self._frames["stating" if stating else "withholding"], rng)
        clause = template.text[:-1]
        if not frame.startswith("{clause}"):
            clause = clause[0].lower() + clause[1:]
        return Template(frame.replace("{clause}", clause), template.facts if stating else [])

    def filled(self, text: str, rng: np.random.Generator) -> Document:
        """Each entity's id is its slot."""
        slots = {match[1]: match[2] for match in _SLOT.finditer(text)}
        names: dict[str, str] = {}
        for slot, kind in slots.items():
            tries = [self._name(kind, rng) for _ in range(4)]
            names[slot] = next((name for name in tries if name not in names.values()), tries[0])
        rows, result, mentions, sentences = list(slots), "", [], []
        for sentence in _SENTENCE_END.split(text):
            start, done = len(result), 0
            for match in _SLOT.finditer(sentence):
                name = names[match[1]].split()[-1] if match[3] else names[match[1]]
                name = name if match.start() else name[0].upper() + name[1:]
                before, after = _markup(match[2], rng)
                result += sentence[done : match.start()] + before
                mentions.append(Mention(rows.index(match[1]), len(result), len(result) + len(name)))
                result, done = result + name + after, match.end()
            result += sentence[done:]
            result = result.removesuffix(".") if rng.random() < 0.04 else result
            sentences.append((start, len(result)))
            result += " "
        entities = [Entity(slot, names[slot], _KIND_OF.get(kind, ())) for slot, kind in slots.items()]
        return Document("", result, sentences, entities, mentions)

    def _name(self, slot: str, rng: np.random.Generator) -> str:
        year, month, day = (
            rng.integers(1700 if rng.random() < 0.3 else 1940, 2030),
            _any(_MONTHS, rng),
            rng.integers(1, 29),
        )
        if slot in ("person", "man", "woman"):
            first = _any(self._fillers[f"{_any(['man', 'woman'], rng) if slot == 'person' else slot}_first"], rng)
            return f"{first} " * (rng.random() < 0.85) + _any(self._fillers["surname"], rng)
        if slot == "date":
            dates = [f"{day} {month} {year}", f"{month} {day}, {year}"]
            return _any([*dates, *dates, f"{month} {year}", f"{year}-{rng.integers(1, 13):02}-{day:02}"], rng)
        if slot in ("year", "number"):
            return str(year if slot == "year" else rng.integers(2, 100))
        return _any(self._fillers[slot], rng)


class TemplateExamples:
    """Draws a filled template, with labels for `relations`."""

    def __init__(
        self, written: Written, templates: Sequence[Template], relations: Sequence[Relation], rules: Rules
    ) -> None:
        self._written, self._templates, self._rules = written, templates, rules
        self._rows = {relation.id: row for row, relation in enumerate(relations)}
        own = default_relations() if templates is written.everyday else [each for each, _ in written.relations]
        self._coverage = np.full(len(relations), _OTHER_FAMILY)
        self._coverage[[self._rows[relation.id] for relation in own]] = 1
        clauses = defaultdict(list)
        for template in (each for each in templates if each.facts and each.is_one_clause):
            clauses[template.facts[0][1]].append(template)
        self._clauses = list(clauses.values())

    def __call__(self, rng: np.random.Generator) -> Example:
        if rng.random() < 0.22:
            template = self._written.framed(_any(_any(self._clauses, rng), rng), rng)
        else:
            template = _any(self._templates, rng)
        document = self._written.filled(template.text, rng)
        slots = [entity.id for entity in document.entities]
        labels = [(slots.index(head), slots.index(tail), self._rows[id], 1, 1) for head, id, tail in template.facts]
        return self._rules.complete(Example(document, np.array(labels, float).reshape(-1, 5), self._coverage), 0.25)


def _markup(slot: str, rng: np.random.Generator) -> tuple[str, str]:
    if slot in _TITLES and rng.random() < 0.2:
        return _any([('"', '"'), ("“", "”"), ("*", "*")], rng)
    if rng.random() < 0.03:
        return _any([("**", "**"), ("<b>", "</b>"), ("[[", "]]"), ("", "[1]"), ("", "[12][13]"), ("_", "_")], rng)
    return "", ""


def _any(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]
