"""Inputs that have nothing to do with each other, scored in one pass with the results that each would get alone."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.data.documents import KINDS, Relation
from tailrex.data.tables import TRIPLES
from tailrex.facts.relations import require_types
from tailrex.formats.mentions import TAGGED_DOCUMENTS, Mention
from tailrex.progress import log
from tailrex.readers.bag.reader import MIN_SCORE
from tailrex.readers.protocol import STATED
from tailrex.workflows.bag_model import BagModel
from tailrex.workflows.hub import is_general
from tailrex.workflows.model import Model
from tailrex.workflows.reader_model import ReaderModel
from tailrex.workflows.reading import FAINTEST, PASSAGE, Texts, facts_in_memory

Rows = list[dict[str, Any]]
Input = TypeVar("Input")

_COUNTED = ("sentences", "mentions")


class Apart(ABC, Generic[Input]):
    """`Model.extract` pools its texts: they share bags. Inputs do not."""

    def __init__(self, model: Model, ner: str | None, ner_types: str | Collection[str]) -> None:
        self.model, self._tagging = model, (ner, ner_types)

    def candidates(self, texts: list[str], mentions: list[list[Mention]] | None = None) -> Input:
        """One input, whose documents are numbered from 0."""
        spans = [[mention._asdict() for mention in each] for each in mentions or [[] for _ in texts]]
        return self._found(pa.table([list(map(str, range(len(texts)))), texts, spans], schema=TAGGED_DOCUMENTS))

    def predictions(self, inputs: Sequence[Bags], top_k: int) -> list[Rows]:
        """`Model.predict` of each input, with the facts that the model was given marked `known`."""
        rows = self._marked(self.model.predict(Bags.end_to_end(inputs), top_k))
        pairs = ragged.offsets_of(np.array([len(bags) for bags in inputs]))
        return [rows[start:end] for start, end in pairwise(pairs * (len(rows) // max(pairs[-1], 1)))]

    @abstractmethod
    def facts(self, inputs: Sequence[Input], min_score: float | None) -> list[Rows]:
        """Every fact that each input states, best first, and marked in the same way."""

    @abstractmethod
    def claims(self, inputs: Sequence[Input], relation: Relation | None) -> list[Rows]:
        """`facts` and the fainter ones, which `is_stated` tells apart. With `relation`, only of that new one."""

    @abstractmethod
    def entities(self, given: Input) -> Rows:
        """Of an input with one text: each one's `id`, `name`, `type` and `spans`."""

    @abstractmethod
    def count_pairs(self, given: Input) -> tuple[int, int]:
        """Its ordered pairs, and the same counted once for each passage that holds one."""

    @abstractmethod
    def _found(self, documents: pa.Table) -> Input: ...

    def _marked(self, table: pa.Table) -> Rows:
        known, is_new = self.model.is_known(table), self.model.is_new(table)
        for name, column in {"known": known, "head_is_new": is_new[:, 0], "tail_is_new": is_new[:, 1]}.items():
            table = table.append_column(name, pa.array(column))
        return table.to_pylist()


def apart(model: Model, ner: str | None = None, ner_types: str | Collection[str] = ()) -> Apart:
    return DocumentsApart(model, ner, ner_types) if isinstance(model, ReaderModel) else BagsApart(model, ner, ner_types)


class BagsApart(Apart[Bags]):
    model: BagModel

    def _found(self, documents: pa.Table) -> Bags:
        return self.model.discoverer([documents], *self._tagging, str(self.model.device)).candidates

    def count_pairs(self, given: Bags) -> tuple[int, int]:
        return len(given), len(given.sentence)

    def entities(self, given: Bags) -> Rows:
        """Every pair comes both ways round, so the heads are all of them."""
        found: dict[str, dict[str, Any]] = {}
        spans = given.spans[:, :2] + (0 if given.starts is None else given.starts[given.sentence, None])
        for pair, (start, end) in zip(given.pairs.to_pylist(), pairwise(given.offsets), strict=True):
            entity = {"id": pair["head"], "name": pair["head_name"], "type": next(iter(pair["head_types"]), None)}
            marked = found.setdefault(pair["head"], entity | {"spans": []})["spans"]
            marked[:] = sorted({*marked, *map(tuple, spans[start:end].tolist())})
        return list(found.values())

    def claims(self, inputs: Sequence[Bags], relation: Relation | None) -> list[Rows]:
        model = self.model.add_relation(relation.id, relation.description) if relation else self.model

        def claims(bags: Bags) -> Rows:
            lists = model.new_facts(bags, TRIPLES.empty_table(), FAINTEST, explain=False, suggested=0)[:2]
            rows = (row for table in lists for row in self._marked(table))
            return [
                row | {"is_stated": row["text_score"] >= STATED and row["score"] >= MIN_SCORE}
                for row in rows
                if relation is None or row["relation"] == relation.id
            ]

        return list(map(claims, inputs))

    def facts(self, inputs: Sequence[Bags], min_score: float | None) -> list[Rows]:
        bags = Bags.end_to_end(inputs)
        owners = np.repeat(np.arange(len(inputs)), [len(part.texts) for part in inputs])
        documents = bags.documents.to_pylist()
        # With a sentence's number in place of its document, a fact's evidence leads back to its input.
        numbered = replace(bags, documents=pa.array(np.arange(len(documents))).cast(pa.string()))
        facts = self.model.new_facts(numbered, TRIPLES.empty_table(), min_score, explain=False).supported
        found: list[Rows] = [[] for _ in inputs]
        for fact in self._marked(facts):
            found[owners[int(fact["evidence"][0]["document"])]].append(fact)
            for sentence in fact["evidence"]:
                sentence["document"] = documents[int(sentence["document"])]
        return found


class DocumentsApart(Apart[Texts]):
    model: ReaderModel

    def __init__(self, model: ReaderModel, ner: str | None, ner_types: str | Collection[str]) -> None:
        super().__init__(model, ner, ner_types)
        if ner is None or is_general(ner):
            require_types(model.listed, model.types | set(KINDS if ner else ()))

    def _found(self, documents: pa.Table) -> Texts:
        found = self.model.texts(documents, *self._tagging)
        sentences, mentions = (sum(len(getattr(each, part)) for each in found.documents) for part in _COUNTED)
        log.info("%d sentences, %d mentions", sentences, mentions)
        return found

    def count_pairs(self, given: Texts) -> tuple[int, int]:
        named = defaultdict(set)
        for number, document in enumerate(given.documents):
            for mention in document.mentions:
                named[number, mention.start // PASSAGE].add(mention.entity)
        pairs = sum(len(entities) * (len(entities) - 1) for entities in named.values())
        return pairs, pairs

    def entities(self, given: Texts) -> Rows:
        (document,) = given.documents
        found: Rows = [
            {"id": id, "name": name, "type": next(iter(types), None), "spans": []}
            for id, name, types, _ in document.entities
        ]
        for entity, *span in document.mentions:
            found[entity]["spans"].append(span)
        return found

    def claims(self, inputs: Sequence[Texts], relation: Relation | None) -> list[Rows]:
        model = self.model
        if relation is not None:
            model = replace(model, network=model.reader.with_relations([relation]), prior=None)
        found = facts_in_memory(model, inputs, FAINTEST, include_known=True)
        return [[row | {"is_stated": row["text_score"] >= STATED} for row in facts.to_pylist()] for facts in found]

    def facts(self, inputs: Sequence[Texts], min_score: float | None) -> list[Rows]:
        stated = facts_in_memory(self.model, inputs, max(min_score or 0, STATED), include_known=True)
        return [facts.drop_columns(["explanation", "priority"]).to_pylist() for facts in stated]

    def predictions(self, inputs: Sequence[Bags], top_k: int) -> list[Rows]:
        for bags in inputs:
            self.model.require_readable(bags)
        return super().predictions(inputs, top_k)
