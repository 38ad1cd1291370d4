"""A model with the pretrained reader: `general`, or one of the preset `accurate`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch

from tailrex import systems
from tailrex.corpus.ner import Tagger
from tailrex.corpus.tags import tag_set
from tailrex.data.bags import Bags
from tailrex.data.documents import KINDS
from tailrex.data.ragged import Array
from tailrex.data.tables import DOCUMENTS, NA, RELATIONS, TRIPLES, PathArg, codes, positions
from tailrex.data.tree import RelationTree
from tailrex.errors import InputError
from tailrex.facts.known import FactSet
from tailrex.facts.precision import BY_LABELS, BY_SCORES, Judged, cut_at
from tailrex.facts.predictions import Best, predictions
from tailrex.facts.prior import ranked
from tailrex.facts.ranking import Facts
from tailrex.facts.relations import relations_of, require_types, types_in
from tailrex.facts.selection import Cut
from tailrex.formats.labelled import read_bags
from tailrex.progress import Stopwatch, log, track
from tailrex.readers.bag.reader import BagReader
from tailrex.readers.document.general import load_general
from tailrex.readers.document.reader import DocumentReader
from tailrex.readers.marked import marked_documents
from tailrex.shards.workspace import Workspace
from tailrex.systems.settings import Preset
from tailrex.text.documents import MentionFinder
from tailrex.workflows import reading
from tailrex.workflows.bag_model import BagModel
from tailrex.workflows.hub import GENERAL, is_general
from tailrex.workflows.memory import Memory
from tailrex.workflows.model import Model, Neighbours, Search
from tailrex.workflows.model_card import reader_card
from tailrex.workflows.model_folder import write_model
from tailrex.workflows.neighbours import by_reader
from tailrex.workflows.taggers import named_tagger

_PAIRS_AT_ONCE = 2**11


@dataclass(frozen=True, repr=False)
class ReaderModel(Model):
    preset: Preset
    network: DocumentReader
    memory: Memory = field(default_factory=Memory)
    prior: BagModel | None = None
    """Says how likely the graph makes a fact."""
    record: dict[str, Any] = field(default_factory=dict)
    listed: pa.Table = field(default_factory=RELATIONS.empty_table)
    """The user's table of relations, whose types are yet to be checked."""

    @classmethod
    def general(cls, device: torch.device, encoder: str | None = None) -> Self:
        described = {"description": "general: the pretrained reader as it is shipped"}
        model = cls(systems.resolve(systems.FOR_ENGLISH, described), load_general(device, encoder))
        if not model.is_pretrained:
            remedy = "Give a copy of its own, or adapt the reader to this one with `tailrex run --encoder`."
            raise InputError(f"{encoder!r} is not the encoder of general", remedy)
        return model

    @classmethod
    def load(cls, folder: Path, preset: Preset, record: dict[str, Any], device: torch.device) -> Self:
        prior = record.get("prior") and BagModel.of(BagReader.load(folder, preset.of_prior, device), record["prior"])
        return cls(preset, DocumentReader.load(folder, device), Memory.load(folder), prior or None, record)

    def ranked_by(self, prior: BagModel) -> Self:
        """A file of word vectors may have changed the prior's settings."""
        return replace(self, prior=prior, preset=systems.changed(self.preset, {"word_size": prior.preset.word_size}))

    def save(self, path: PathArg, *, force: bool = False) -> None:
        parts = [self.reader.save, self.memory.save, *([self.prior.reader.save] if self.prior else [])]
        record = self.record | {"prior": self.prior and self.prior.record}
        write_model(path, self.preset, record, reader_card(self), parts, force)

    @property
    def reader(self) -> DocumentReader:
        return self.network

    @property
    def device(self) -> torch.device:
        return self.reader.device

    @cached_property
    def relations(self) -> list[str]:
        return [relation.id for relation in self.reader.relations]

    @property
    def support(self) -> dict[str, int]:
        return self.memory.support

    @property
    def descriptions(self) -> dict[str, str]:
        return {each.id: ": ".join(filter(None, (each.name, each.description))) for each in self.reader.relations}

    @property
    def tree(self) -> RelationTree:
        # A group may have the name of one of its relations.
        parents = {each.id: each.parent for each in self.reader.relations if each.parent not in ("", *self.relations)}
        return RelationTree.of([NA, *self.relations], parents)

    @property
    def entities(self) -> pa.Table:
        return self.memory.entities

    def known_triples(self) -> pa.Table:
        return self.memory.known.triples()

    def is_known(self, facts: pa.Table) -> Array:
        return self.memory.known.holds(facts, self.symmetric)

    def is_rejected(self, facts: pa.Table) -> Array:
        return self.memory.rejected.holds(facts, self.symmetric)

    def was_taught(self, facts: pa.Table) -> Array:
        return self.memory.accepted.holds(facts, self.symmetric) | self.is_rejected(facts)

    def is_new(self, pairs: pa.Table) -> Array:
        return np.stack([self.memory.lacks(pairs[side]) for side in ("head", "tail")], axis=1)

    def count_trained(self, pairs: pa.Table) -> int | None:
        return None if self.prior is None else self.prior.count_trained(pairs)

    def cut(self, precision: float, facts: pa.Table, reviewed: pa.Table) -> Cut:
        judged = (Judged.of(table, self.relations, "text_score") for table in (facts, reviewed))
        needed = cut_at(precision, self.memory.calibration(self.relations), *judged)
        return Cut("text_score", needed, self.precision_basis)

    @property
    def precision_basis(self) -> str:
        return BY_LABELS if self.memory.lines.keys() & set(self.relations) else BY_SCORES

    def with_relations(self, listed: pa.Table) -> Self:
        relations = relations_of(listed, self.known_triples(), self.entities)
        if absent := {*listed["inverse"].drop_null().to_pylist()} - {*listed["id"].to_pylist()}:
            log.warning("inverses that are not listed, and so have no effect: %d, such as %r", len(absent), min(absent))
        return replace(self, network=self.reader.with_relations(relations), listed=listed)

    def _widened(self, relation: dict[str, Any], examples: Bags) -> Self:
        listed = pa.Table.from_pylist([relation], RELATIONS)
        (added,) = relations_of(listed, TRIPLES.empty_table(), self.entities)
        added = added._replace(examples=(*added.examples, *marked_documents(examples, self.entities)))
        given = pa.table(
            [examples.pairs["head"], pa.repeat(added.id, len(examples)), examples.pairs["tail"]], schema=TRIPLES
        )
        memory = replace(self.memory, support=self.support | {added.id: len(added.examples)})
        memory = replace(memory, known=FactSet.of(self.known_triples(), given.filter(~self.is_new(given).any(axis=1))))
        widened = replace(self, network=self.reader.with_relations([*self.reader.relations, added]), memory=memory)
        require_types(listed, widened.types)
        return widened

    @property
    def types(self) -> set[str]:
        """Those that its own entities have, or that its own tagger gives."""
        return types_in([self.entities["types"]]) | set(KINDS if self.memory.finds_new else ())

    @property
    def is_pretrained(self) -> bool:
        """It is not, with an encoder other than that of `general`."""
        return bool(self.reader.catalogue.relations)

    @property
    def reads_only_english(self) -> bool:
        return self.is_pretrained

    def require_readable(self, bags: Bags) -> None:
        self.require_english(bags.texts.take(bags.sentence[:: len(bags.sentence) // 100 + 1]).to_pylist())
        if len(self.listed) and (given := bags.given_types()) is not None:
            require_types(self.listed, self.types | types_in([given]))

    def scores(self, data: Any) -> Array:
        parts = [scores for scores, _ in self._scored(read_bags(data, labels=False))]
        return np.concatenate([np.zeros((0, len(self.relations)), np.float32), *parts])

    def _predictions(self, bags: Bags, count: int, precision: float | None) -> Iterator[pa.Table]:
        parts = [Best(*(np.zeros((0, count), kind) for kind in (np.int32, np.float32, np.float32)))]
        for scored in self._scored(bags):
            order = np.argsort(-scored[0], kind="stable")[:, :count].astype(np.int32)
            parts.append(Best(order, *(np.take_along_axis(values, order, 1) for values in scored)))
        best, listed = Best(*map(np.concatenate, zip(*parts, strict=True))), None
        if precision is not None:
            ones = np.ones(best.scores.size)
            rows = Judged(best.relations.ravel(), best.text_scores.ravel().astype(float), ones, ones)
            listed = (
                best.text_scores >= cut_at(precision, self.memory.calibration(self.relations), rows)[best.relations]
            )
        return predictions(bags, self.relations, best, listed)

    def _scored(self, bags: Bags) -> Iterator[tuple[Array, Array]]:
        """`score` and `text_score`, [pairs, relations], for one run of the pairs after another."""
        self.require_readable(bags)
        firsts = range(0, len(bags), _PAIRS_AT_ONCE)
        for first in track(firsts, "scoring") if len(firsts) > 1 else firsts:
            part = bags.select(np.arange(first, min(first + _PAIRS_AT_ONCE, len(bags))))
            by_sentence = self.reader.score_pairs(list(marked_documents(part, self.entities)))
            text_scores = np.maximum.reduceat(by_sentence, part.offsets[:-1]).astype(np.float32)
            yield self._ranked(part, text_scores), text_scores

    def _ranked(self, bags: Bags, text_scores: Array) -> Array:
        if self.prior is None:
            return text_scores
        learned = [name if self.prior.support.get(name) else None for name in self.prior.relations]
        columns = positions(pa.array(self.relations), pa.array(learned, pa.string()))
        priors = np.where(columns >= 0, self.prior.scores(bags)[:, columns], np.nan)
        return ranked(text_scores, priors, self.preset.prior_weight).astype(np.float32)

    @cached_property
    def finder(self) -> Callable[[str | None, frozenset[str]], MentionFinder]:
        """For `ner` and `ner_types`. It builds the name matcher once."""

        def finder(ner: str | None, types: frozenset[str]) -> MentionFinder:
            tag: Tagger | None
            if ner is None and not self.memory.finds_new:
                tag = None
            elif (ner is None or is_general(ner)) and self.is_pretrained:
                tag = self.reader.tag
            else:
                tag = named_tagger(ner or GENERAL, str(self.device))
            return MentionFinder(self.entities, self.known_triples(), tag, types)

        return lru_cache(1)(finder)

    def texts(self, table: pa.Table, ner: str | None, ner_types: str | Collection[str]) -> reading.Texts:
        self.require_english(table["text"].to_pylist())
        documents = self.finder(ner, frozenset(tag_set(ner_types)))(table)
        found = self.prior and self.prior.discoverer([table.select(DOCUMENTS.names)])
        return reading.Texts(documents, found.candidates if found else None)

    def _extract(
        self, documents: pa.Table, min_score: float | None, ner: str | None, ner_types: str | Collection[str]
    ) -> pa.Table:
        return reading.facts_in_memory(self, [self.texts(documents, ner, ner_types)], min_score)[0]

    def prepared(self, search: Search) -> Self:
        listed = self.relations if search.relations is None else search.relations["id"].to_pylist()
        triples = self._under(listed, search.triples) if listed else search.triples
        model = replace(self, memory=self.memory.extended(triples, search.entities, search.closed, search.ner))
        return model if search.relations is None else model.with_relations(search.relations)

    def _under(self, listed: list[str], triples: pa.Table) -> pa.Table:
        """With each Wikidata property spelled as `listed` has it, since RDF gives P19 as an address."""
        own: dict[Any, str] = {known: name for name in listed if (known := self.reader.catalogue.by_id(name))}
        relation, given = codes(triples["relation"])
        names = [
            name if name in listed else own.get(self.reader.catalogue.by_id(name), name) for name in given.to_pylist()
        ]
        if names and set(names).isdisjoint(listed):
            log.warning(
                "none of the graph's relations, such as %r, is one to look for; --relations names them", names[0]
            )
        return triples.set_column(1, "relation", pa.array(names, pa.string()).take(relation))

    def search(self, documents: Iterable[pa.Table], search: Search, space: Workspace) -> Facts:
        pieces, watch = reading.store_pieces(documents, space), Stopwatch()
        with watch.stage("finding mentions"):
            found = reading.find_mentions(self, pieces, search, space)
        with watch.stage("reading"):
            claims = reading.read_documents(self, found, search, space)
        with watch.stage("ranking"):
            return reading.list_facts(self, claims, reading.scan_for_prior(self, pieces, space), search, space)

    def neighbours(self, head: str, tail: str, top_k: int) -> Neighbours:
        if self.prior is not None and "entity_vectors" in self.prior.knowledge.arrays:
            return self.prior.neighbours(head, tail, top_k)
        return by_reader(self.reader, self.entities, self.known_triples(), self.support, [head, tail], top_k)

    def class_vectors(self) -> Array:
        return self.reader.vectors[:, :-1].detach().cpu().numpy()
