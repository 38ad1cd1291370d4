"""A model that learned to read from labelled bags: `fast`, or a system of the papers."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pyarrow as pa
import torch

from tailrex.corpus.discovery import Discoverer, log_limits, mark_new, new_entities
from tailrex.corpus.scan import Scan, scan_corpus
from tailrex.corpus.tags import Tags
from tailrex.corpus.words import Words, kept_words
from tailrex.data.bags import Bags
from tailrex.data.entities import extended_entities
from tailrex.data.matching import joins_numbered
from tailrex.data.ragged import Array
from tailrex.data.tables import PathArg
from tailrex.data.tree import RelationTree, name_parts
from tailrex.embeddings.knowledge import Knowledge
from tailrex.errors import InputError
from tailrex.facts.known import FactSet, mark_known
from tailrex.facts.precision import BY_LABELS, Judged, thresholds, validated
from tailrex.facts.predictions import Best, predictions
from tailrex.facts.ranking import SUGGESTED, Facts, new_facts
from tailrex.facts.selection import Cut
from tailrex.formats.labelled import read_bags
from tailrex.nn.hierarchy import TreeAttention
from tailrex.progress import Stopwatch, log
from tailrex.readers.bag.additions import with_relation
from tailrex.readers.bag.reader import MIN_SCORE, BagReader
from tailrex.readers.bag.scoring import score_best, score_matrix
from tailrex.shards.workspace import Workspace
from tailrex.systems.settings import Preset
from tailrex.training.dataset import Dataset
from tailrex.workflows.model import Model, Neighbours, Search
from tailrex.workflows.model_card import model_card
from tailrex.workflows.model_folder import write_model
from tailrex.workflows.neighbours import by_entity_vectors
from tailrex.workflows.partitions import find_facts
from tailrex.workflows.taggers import named_tagger


@dataclass(frozen=True, repr=False)
class BagModel(Model):
    preset: Preset
    knowledge: Knowledge
    network: torch.nn.Module
    record: dict[str, Any]

    @classmethod
    def of(cls, reader: BagReader, record: dict[str, Any]) -> Self:
        return cls(reader.preset, reader.knowledge, reader.network, record)

    @property
    def reader(self) -> BagReader:
        return BagReader(self.preset, self.knowledge, self.network)

    @property
    def device(self) -> torch.device:
        return self._parameter.device

    @cached_property
    def _parameter(self) -> torch.Tensor:
        return next(self.network.parameters())

    @property
    def relations(self) -> list[str]:
        return self.knowledge.predicted

    @property
    def support(self) -> dict[str, int]:
        return self.knowledge.support

    @property
    def descriptions(self) -> dict[str, str]:
        return self.knowledge.descriptions

    @property
    def tree(self) -> RelationTree:
        return self.knowledge.tree

    @property
    def entities(self) -> pa.Table:
        return self.knowledge.entities

    def known_triples(self) -> pa.Table:
        return self.knowledge.known_triples()

    def is_known(self, facts: pa.Table) -> Array:
        return self.knowledge.is_known(facts)

    def is_new(self, pairs: pa.Table) -> Array:
        return self.knowledge.number_pairs(pairs) == 0

    def count_trained(self, pairs: pa.Table) -> int:
        return int(joins_numbered(self.knowledge.number_pairs(pairs), self.knowledge.arrays["pairs"]).sum())

    def was_taught(self, facts: pa.Table) -> Array:
        return self.knowledge.decisions_on(facts) != 0

    def require_precision(self, precision: float | None) -> None:
        super().require_precision(precision)
        if precision is not None:
            validated(self.knowledge, supported=True)

    def cut(self, precision: float, facts: pa.Table, reviewed: pa.Table) -> Cut:
        judged = validated(self.knowledge, supported=True), Judged.of(reviewed, self.relations, "score")
        return Cut("score", thresholds(precision, len(self.relations), *judged), BY_LABELS)

    def scores(self, data: Any) -> Array:
        return score_matrix(self.network, self.dataset(data))

    def _predictions(self, bags: Bags, count: int, precision: float | None) -> Iterator[pa.Table]:
        data, listed = self.dataset(bags), None
        best = Best(*score_best(self.network, data, count))
        if precision is not None:
            needed = thresholds(precision, len(self.relations), validated(self.knowledge, supported=False))
            listed = best.scores >= needed[best.relations]
        return predictions(data.bags, self.relations, best, listed)

    def _extract(
        self, documents: pa.Table, min_score: float | None, ner: str | None, ner_types: str | Collection[str]
    ) -> pa.Table:
        found = self.discoverer([documents], ner, ner_types, str(self.device))
        return found.marked(self.new_facts(found.candidates, None, min_score).supported)

    @cached_property
    def discoverer(self) -> Discoverer:
        return Discoverer(self.entities, self.known_triples(), named_tagger, self.words)

    @cached_property
    def words(self) -> Words | None:
        return kept_words(self.knowledge.arrays)

    def search(self, documents: Iterable[pa.Table], search: Search, space: Workspace) -> Facts:
        known = pa.concat_tables([search.triples, self.known_triples()])
        scan, tags = self.scan(documents, search, space)
        with Stopwatch().stage("scoring"):
            return self.list_facts(scan, tags, known, search, space)

    def scan(self, documents: Iterable[pa.Table], search: Search, space: Workspace) -> tuple[Scan, Tags]:
        table = extended_entities(self.entities, search.entities)
        known = pa.concat_tables([search.triples, self.known_triples()])
        tags = Tags(table, None if search.ner is None else named_tagger(search.ner, str(self.device)), search.ner_types)
        scan = scan_corpus(iter(documents), table, known, space=space, tags=tags, sample_bytes=0, words=self.words)
        log_limits(scan, tags)
        return scan, tags

    def list_facts(self, scan: Scan, tags: Tags | None, known: pa.Table, search: Search, space: Workspace) -> Facts:
        new, cited = tags and new_entities(scan, tags), FactSet.of(known) if search.include_known else None

        def marked(facts: pa.Table) -> pa.Table:
            return mark_new(facts if cited is None else mark_known(facts, cited.holds(facts)), new)

        return find_facts(
            self, scan, known if cited is None else known[:0], space, search.min_score, search.device, marked
        )

    def new_facts(
        self,
        candidates: Bags,
        known: pa.Table | None = None,
        min_score: float | None = None,
        *,
        explain: bool = True,
        suggested: float = SUGGESTED,
    ) -> Facts:
        """The facts among `candidates` that are not `known`: by default, those that training was given."""
        lowest = MIN_SCORE if min_score is None else min_score
        return new_facts(self.network, self.dataset(candidates), known, lowest, explain, suggested)

    def with_relations(self, listed: pa.Table) -> Self:
        remedy = "Leave out --relations, or use general or a model of the preset accurate."
        raise InputError("this model finds only the relations that it was trained on", remedy)

    def _widened(self, relation: dict[str, Any], examples: Bags) -> Self:
        words = [*name_parts(name := relation["id"]), relation.get("name"), relation["description"]]
        described = " ".join(filter(None, words))
        return replace(self, knowledge=with_relation(self.network, self.dataset(examples), name, described))

    def neighbours(self, head: str, tail: str, top_k: int) -> Neighbours:
        return by_entity_vectors(self.knowledge, head, tail, top_k)

    def class_vectors(self) -> Array | None:
        """The leaves' class embeddings or prototypes, if the preset has either."""
        leaves = self.knowledge.tree.ancestors[-1, 1:]
        for part in self.network.modules():
            if isinstance(part, TreeAttention):
                return part.nodes().detach().cpu().numpy()[leaves]
        return self.knowledge.leaf_prototypes

    def save(self, path: PathArg, *, force: bool = False) -> None:
        card = model_card(self.preset, self.knowledge, self.record)
        write_model(path, self.preset, self.record, card, [self.reader.save], force)

    def dataset(self, data: Any) -> Dataset:
        dataset = Dataset(read_bags(data, labels=False), self.knowledge, self.preset, self.device)
        self.log_cropped(dataset.cropped)
        return dataset

    def log_cropped(self, count: int) -> None:
        if count:
            log.info("sentences cut to %d tokens around their pair: %d", self.preset.max_length, count)
