"""What a model with the pretrained reader remembers of the user's graph and decisions."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import safetensors.numpy

from tailrex.data.entities import extended_entities
from tailrex.data.ragged import Array
from tailrex.data.tables import ENTITIES, bytes_of, joined
from tailrex.embeddings.vocabulary import Index
from tailrex.facts.known import FactSet
from tailrex.facts.precision import Calibration
from tailrex.text.graph_values import with_normal_values

_SETS = ("known", "accepted", "rejected")
_PLAIN = ("finds_new", "support", "lines")


@dataclass(frozen=True, repr=False)
class Memory:
    entities: pa.Table = field(default_factory=ENTITIES.empty_table)
    known: FactSet = field(default_factory=FactSet.of)
    accepted: FactSet = field(default_factory=FactSet.of)
    """The decisions that it learned from, like `rejected`."""
    rejected: FactSet = field(default_factory=FactSet.of)
    finds_new: bool = True
    """Whether it tags the names that are not among `entities`."""
    support: dict[str, int] = field(default_factory=dict)
    """By relation, the facts that it was shown."""
    lines: dict[str, list[float]] = field(default_factory=dict)
    """By relation, the slope and shift of a `Calibration`, where held-out facts gave one."""

    def extended(self, triples: pa.Table, entities: pa.Table, closed: bool, ner: str | None) -> Self:
        """With a further graph. Only a table of entities closes their list, and a tagger opens it again."""
        memory = replace(self, finds_new=ner is not None or (self.finds_new and not closed))
        if not len(triples) and not len(entities):
            return memory
        triples, entities = with_normal_values(triples, extended_entities(self.entities, entities))
        return replace(memory, entities=entities, known=FactSet.of(self.known.triples(), triples))

    def taught(self, decisions: pa.Table | None) -> Self:
        if decisions is None:
            return self
        accepted, rejected = (
            FactSet.of(decisions.filter(pc.field("accepted") == verdict)) for verdict in (True, False)
        )
        return replace(self, accepted=accepted, rejected=rejected)

    def lacks(self, ids: pa.ChunkedArray) -> Array:
        return self._index.numbers(*bytes_of(joined(ids))) == 0

    @cached_property
    def _index(self) -> Index:
        return Index(joined(self.entities["id"]))

    def calibration(self, relations: list[str]) -> Calibration:
        return Calibration(*np.array([self.lines.get(name, (1.0, 0.0)) for name in relations]).T)

    def save(self, folder: Path) -> None:
        sets: dict[str, FactSet] = {name: getattr(self, name) for name in _SETS}
        described = {name: getattr(self, name) for name in _PLAIN} | {"entities": self.entities.to_pydict()}
        described |= {name: [each.ids.to_pylist(), each.relations.to_pylist()] for name, each in sets.items()}
        (folder / "memory.json").write_text(json.dumps(described, ensure_ascii=False), "utf-8")
        facts = {name: each.facts for name, each in sets.items()}
        (folder / "memory.safetensors").write_bytes(safetensors.numpy.save(facts))

    @classmethod
    def load(cls, folder: Path) -> Self:
        described = json.loads((folder / "memory.json").read_bytes())
        for name, facts in safetensors.numpy.load((folder / "memory.safetensors").read_bytes()).items():
            ids, relations = (pa.array(names, pa.string()) for names in described[name])
            described[name] = FactSet(ids, relations, facts)
        return cls(**described | {"entities": pa.table(described["entities"], schema=ENTITIES)})
