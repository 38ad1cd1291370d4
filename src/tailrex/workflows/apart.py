"""Inputs that have nothing to do with each other, scored in one pass with the results that each would get alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.data.tables import TRIPLES
from tailrex.formats.mentions import TAGGED_DOCUMENTS, Mention
from tailrex.workflows.model import Model

Rows = list[dict[str, Any]]


class Apart:
    """`Model.extract` pools its texts: they share bags, and together decide which words are names. Inputs do not."""

    def __init__(self, model: Model, ner: str | None = None, ner_types: str | Collection[str] = ()) -> None:
        self.model, self._tagging = model, (ner, ner_types, str(model.device))
        self._discover = model.discoverer

    def candidates(self, texts: list[str], mentions: list[list[Mention]] | None = None) -> Bags:
        """One input, whose documents are numbered from 0."""
        spans = [[mention._asdict() for mention in each] for each in mentions or [[] for _ in texts]]
        table = pa.table([list(map(str, range(len(texts)))), texts, spans], schema=TAGGED_DOCUMENTS)
        return self._discover([table], *self._tagging).candidates

    def facts(self, inputs: Sequence[Bags], min_score: float) -> list[Rows]:
        """Every fact that each input states, best first. Those that the model was trained with are marked `known`."""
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

    def predictions(self, inputs: Sequence[Bags], top_k: int) -> list[Rows]:
        """`Model.predict` of each input, marked in the same way."""
        rows = self._marked(self.model.predict(Bags.end_to_end(inputs), top_k))
        pairs = ragged.offsets_of(np.array([len(bags) for bags in inputs]))
        return [rows[start:end] for start, end in pairwise(pairs * (len(rows) // max(pairs[-1], 1)))]

    def _marked(self, table: pa.Table) -> Rows:
        known, is_new = self.model.knowledge.is_known(table), self.model.knowledge.number_pairs(table) == 0
        for name, column in {"known": known, "head_is_new": is_new[:, 0], "tail_is_new": is_new[:, 1]}.items():
            table = table.append_column(name, pa.array(column))
        return table.to_pylist()
