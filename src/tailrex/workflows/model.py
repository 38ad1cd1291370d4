"""What can be done with any model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import torch

from tailrex.data.bags import Bags
from tailrex.data.ragged import Array
from tailrex.data.tables import DOCUMENTS, ENTITIES, TRIPLES, PathArg
from tailrex.data.tree import RelationTree
from tailrex.errors import InputError
from tailrex.evaluation.summary import Evaluation, evaluate_scores
from tailrex.facts.precision import require_precision
from tailrex.facts.ranking import Facts, require_min_score
from tailrex.facts.selection import Cut
from tailrex.formats.labelled import read_bags
from tailrex.progress import log
from tailrex.readers.protocol import Reader
from tailrex.shards.workspace import Workspace
from tailrex.systems.settings import Preset
from tailrex.text.language import is_english

TOP_K = 10
_MEASURED_SCORES = 2**25


@dataclass(frozen=True)
class Search:
    """What a corpus is searched with, besides what the model remembers. The fields follow `extract`'s options."""

    triples: pa.Table = field(default_factory=TRIPLES.empty_table)
    entities: pa.Table = field(default_factory=ENTITIES.empty_table)
    closed: bool = False
    """The user gave the entities as a table, and not just by way of a graph."""
    relations: pa.Table | None = None
    ner: str | None = None
    ner_types: str | Collection[str] = ()
    min_score: float | None = None
    include_known: bool = False
    device: str = "auto"
    """That of Ray's workers."""


class Neighbours(NamedTuple):
    prototypes: pa.Table
    """`relation`, `training_rows` and `cosine`."""
    pairs: pa.Table
    """`head`, `tail`, their names, their `relations` in training, and `cosine`."""


class Model(ABC):
    """Where a method takes `data`, that is a file of marked pairs, a data frame or list of such rows, or `Bags`."""

    preset: Preset
    record: dict[str, Any]
    """How it was trained: the seed, each epoch's figures and the seconds of each stage."""

    def predict(self, data: Any, top_k: int = TOP_K, *, precision: float | None = None) -> pa.Table:
        """Each pair's `top_k` best relations, or all for 0. Labels in `data` are ignored.

        With `precision`, only as many as reach that precision.
        """
        first, *others = self.predictions(data, top_k, precision)
        return pa.concat_tables([first, *others]) if others else first

    def predictions(self, data: Any, top_k: int, precision: float | None) -> Iterator[pa.Table]:
        """What `predict` gives, in at least one part."""
        if top_k < 0:
            raise InputError(f"top_k is {top_k}", "Give the number of relations to keep for each pair, or 0 for all.")
        self.require_precision(precision)
        count = len(self.relations)
        return self._predictions(read_bags(data, labels=False), min(top_k or count, count), precision)

    def infer(self, bag: Any) -> tuple[str, float]:
        """The best relation of one pair, never NA, and its score. `bag` is one row, or a list of that pair's rows."""
        if len(scores := self.scores([bag] if isinstance(bag, dict) else bag)) != 1:
            raise InputError(f"these rows mark {len(scores)} pairs", "Give those of one pair, or call predict.")
        best = int(scores.argmax())
        return self.relations[best], scores.item(best)

    def evaluate(self, data: Any, **options: Any) -> Evaluation:
        """Score labelled pairs. `options` are those of `evaluate_scores`, such as `protocol`."""
        bags = read_bags(data)
        return self.evaluate_scores(self.scores(bags), bags, **options)

    def evaluate_scores(self, scores: Array, bags: Bags, **options: Any) -> Evaluation:
        shared = self.count_trained(bags.pairs)
        return evaluate_scores(scores, bags, self.relations, self.support, shared_pairs=shared, **options)

    def extract(
        self,
        text: str | list[str],
        min_score: float | None = None,
        *,
        ner: str | None = None,
        ner_types: str | Collection[str] = (),
    ) -> pa.Table:
        """The new facts that a text, or a list of them, states. The options are those of `tailrex.extract`."""
        texts = _texts_of(text)
        require_min_score(min_score)
        if not isinstance(ner, str | PathLike | None):
            raise InputError(f"ner is of type {type(ner).__name__}", "Give a tagger's name, such as general.")
        documents = pa.table([[str(index) for index in range(len(texts))], texts], schema=DOCUMENTS)
        return self._extract(documents, min_score, ner, ner_types)

    def add_relation(self, name: str, description: str = "", examples: Any = None) -> Self:
        """A model that also predicts `name`, without training. `examples` are marked pairs that all hold it."""
        return self.widened({"id": name, "description": description}, examples)

    def widened(self, relation: dict[str, Any], examples: Any) -> Self:
        """`add_relation`, for a row of `RELATIONS`."""
        if not (name := relation["id"]).strip():
            raise InputError("the relation has no name", "Give it one, such as spouse.")
        if name in self.relations:
            raise InputError(f"the model already has the relation {name!r}", "Give the new one another name.")
        return self._widened(relation, read_bags([] if examples is None else examples, labels=False))

    def sample(self, bags: Bags, purpose: str) -> Bags:
        """As many of the pairs as can be measured together, which takes a score for each pair and relation."""
        if len(bags) <= (most := _MEASURED_SCORES // len(self.relations)):
            return bags
        log.info("pairs drawn for %s: %d of %d", purpose, most, len(bags))
        return bags.select(np.sort(np.random.default_rng(0).choice(len(bags), most, replace=False)))

    def prepared(self, search: Search) -> Self:
        """The model to make that search with."""
        return self if search.relations is None else self.with_relations(search.relations)

    def require_precision(self, precision: float | None) -> None:
        """Refuse before any long work what would be refused after it."""
        require_precision(precision)

    def require_english(self, texts: list[str]) -> None:
        if self.reads_only_english and not is_english(texts):
            remedy = "Use `tailrex run --preset fast`, or `tailrex run --encoder` with an encoder of that language."
            raise InputError("the text is not in English, which is all that this model reads", remedy)

    @property
    def reads_only_english(self) -> bool:
        return False

    @property
    @abstractmethod
    def reader(self) -> Reader: ...

    @property
    @abstractmethod
    def device(self) -> torch.device: ...

    @property
    @abstractmethod
    def relations(self) -> list[str]:
        """What it predicts, without NA."""

    @property
    def symmetric(self) -> list[str]:
        return [relation.id for relation in self.reader.relations if relation.symmetric]

    @property
    @abstractmethod
    def support(self) -> dict[str, int]:
        """Training rows per relation."""

    @property
    @abstractmethod
    def descriptions(self) -> dict[str, str]: ...

    @property
    @abstractmethod
    def tree(self) -> RelationTree:
        """It may lack relations that were added after training."""

    @property
    @abstractmethod
    def entities(self) -> pa.Table: ...

    @abstractmethod
    def known_triples(self) -> pa.Table: ...

    @abstractmethod
    def is_known(self, facts: pa.Table) -> Array: ...

    @abstractmethod
    def is_new(self, pairs: pa.Table) -> Array:
        """[pairs, 2]: whether it lacks the head, and the tail."""

    @abstractmethod
    def count_trained(self, pairs: pa.Table) -> int | None:
        """How many of the pairs it was trained on, if it can tell."""

    @abstractmethod
    def was_taught(self, facts: pa.Table) -> Array:
        """Whether it learned from a decision on each."""

    @abstractmethod
    def cut(self, precision: float, facts: pa.Table, reviewed: pa.Table) -> Cut: ...

    @abstractmethod
    def scores(self, data: Any) -> Array:
        """[pairs, relations], with pairs in the order of their first rows."""

    @abstractmethod
    def search(self, documents: Iterable[pa.Table], search: Search, space: Workspace) -> Facts:
        """The facts of a corpus of `TAGGED_DOCUMENTS`, memory-mapped. Call it on what `prepared` gives."""

    @abstractmethod
    def with_relations(self, listed: pa.Table) -> Self:
        """A model of these `RELATIONS` alone."""

    @abstractmethod
    def neighbours(self, head: str, tail: str, top_k: int) -> Neighbours: ...

    @abstractmethod
    def class_vectors(self) -> Array | None:
        """[relations, size], if it has a vector for each."""

    @abstractmethod
    def save(self, path: PathArg, *, force: bool = False) -> None: ...

    @abstractmethod
    def _predictions(self, bags: Bags, count: int, precision: float | None) -> Iterator[pa.Table]: ...

    @abstractmethod
    def _extract(
        self, documents: pa.Table, min_score: float | None, ner: str | None, ner_types: str | Collection[str]
    ) -> pa.Table: ...

    @abstractmethod
    def _widened(self, relation: dict[str, Any], examples: Bags) -> Self: ...


def _texts_of(given: Any) -> list[str]:
    if isinstance(given, PathLike):
        raise InputError("this takes the text itself", "For files, call tailrex.extract(model, path).", file=given)
    if isinstance(given, pa.Array | pa.ChunkedArray):
        given = given.to_pylist()
    # A dict or a data frame would pass for a list of its keys.
    is_list = (
        isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) and not hasattr(given, "columns")
    )
    texts = list(given) if is_list else [given]
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            cause = f"{f'text {index}' if is_list else 'the text'} is of type {type(text).__name__}"
            raise InputError(cause, "Give a string or a list of strings, such as a table's column of text.")
    return texts
