"""A trained model, and what can be done with it in memory."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from tailrex.corpus.discovery import Discoverer
from tailrex.data.bags import Bags
from tailrex.data.matching import joins_numbered
from tailrex.data.ragged import Array
from tailrex.data.tables import DOCUMENTS, PathArg
from tailrex.data.tree import name_parts
from tailrex.embeddings.knowledge import Knowledge
from tailrex.errors import InputError
from tailrex.evaluation.summary import Evaluation, evaluate_scores
from tailrex.facts.predictions import predictions
from tailrex.facts.ranking import MIN_SCORE, Facts, new_facts
from tailrex.formats.labelled import read_bags
from tailrex.nn.hierarchy import TreeAttention
from tailrex.progress import log
from tailrex.readers.bag.additions import with_relation
from tailrex.readers.bag.scoring import score_matrix
from tailrex.systems.settings import Preset
from tailrex.training.dataset import Dataset
from tailrex.workflows.model_folder import Contents, write_model

TOP_K = 10
_MEASURED_SCORES = 2**25


@dataclass(frozen=True, repr=False)
class Model:
    """Where a method takes `data`, that is a file of marked pairs, a data frame or list of such rows, or `Bags`."""

    preset: Preset
    knowledge: Knowledge
    network: torch.nn.Module
    record: dict[str, Any]
    """How it was trained: the seed, each epoch's figures and the seconds of each stage."""

    @property
    def relations(self) -> list[str]:
        """What it predicts, without NA."""
        return self.knowledge.predicted

    @property
    def device(self) -> torch.device:
        return self._parameter.device

    @cached_property
    def _parameter(self) -> torch.Tensor:
        return next(self.network.parameters())

    def predict(self, data: Any, top_k: int = TOP_K, *, precision: float | None = None) -> pa.Table:
        """Each pair's `top_k` best relations, or all for 0. Labels in `data` are ignored.

        With `precision`, only those whose scores reached that precision on the validation pairs.
        """
        first, *others = predictions(self.network, self.dataset(data), top_k, precision)
        return pa.concat_tables([first, *others]) if others else first

    def infer(self, bag: Any) -> tuple[str, float]:
        """The best relation of one pair, never NA, and its score. `bag` is one row, or a list of that pair's rows."""
        if len(scores := self.scores([bag] if isinstance(bag, dict) else bag)) != 1:
            raise InputError(f"these rows mark {len(scores)} pairs", "Give those of one pair, or call predict.")
        best = int(scores.argmax())
        return self.relations[best], scores.item(best)

    def scores(self, data: Any) -> Array:
        """[pairs, relations], with pairs in the order of their first rows."""
        return score_matrix(self.network, self.dataset(data))

    def evaluate(self, data: Any, **options: Any) -> Evaluation:
        """Score labelled pairs. `options` are those of `evaluate_scores`, such as `protocol`."""
        bags = read_bags(data)
        return self.evaluate_scores(self.scores(bags), bags, **options)

    def evaluate_scores(self, scores: Array, bags: Bags, **options: Any) -> Evaluation:
        pairs = self.knowledge.number_pairs(bags.pairs)
        shared = int(joins_numbered(pairs, self.knowledge.arrays["pairs"]).sum())
        return evaluate_scores(scores, bags, self.relations, self.knowledge.support, shared_pairs=shared, **options)

    def extract(
        self,
        text: str | list[str],
        min_score: float = MIN_SCORE,
        *,
        ner: str | None = None,
        ner_types: str | Collection[str] = (),
    ) -> pa.Table:
        """The new facts that a text, or a list of them, states about known entities and those that `ner` finds."""
        texts = _texts_of(text)
        if not isinstance(min_score, Real) or not 0 <= min_score <= 1:
            raise InputError(
                f"min_score is {min_score!r:.40}", "Give a number from 0 to 1, and several texts as one list."
            )
        if not isinstance(ner, str | PathLike | None):
            raise InputError(
                f"ner is of type {type(ner).__name__}", "Give a tagger's name, such as spacy:en_core_web_sm."
            )
        documents = pa.table([[str(index) for index in range(len(texts))], texts], schema=DOCUMENTS)
        found = self.discoverer([documents], ner, ner_types, str(self.device))
        return found.marked(self.new_facts(found.candidates, None, min_score).supported)

    @cached_property
    def discoverer(self) -> Discoverer:
        return Discoverer(self.knowledge.entities, self.knowledge.known_triples())

    def add_relation(self, name: str, description: str = "", examples: Any = None) -> "Model":
        """A model that also predicts `name`, without training. `examples` are marked pairs that all hold it."""
        if not name.strip():
            raise InputError("the relation has no name", "Give it one, such as spouse.")
        described = " ".join([*name_parts(name), description]).strip()
        return replace(
            self,
            knowledge=with_relation(self.network, self.dataset([] if examples is None else examples), name, described),
        )

    def new_facts(
        self, candidates: Bags, known: pa.Table | None = None, min_score: float = MIN_SCORE, *, explain: bool = True
    ) -> Facts:
        """The facts among `candidates` that are not `known`: by default, those that training was given."""
        return new_facts(self.network, self.dataset(candidates), known, min_score, explain)

    def class_vectors(self) -> Array | None:
        """[relations, size]: the leaves' class embeddings or prototypes, if the preset has either."""
        leaves = self.knowledge.tree.ancestors[-1, 1:]
        for part in self.network.modules():
            if isinstance(part, TreeAttention):
                return part.nodes().detach().cpu().numpy()[leaves]
        return self.knowledge.leaf_prototypes

    def sample(self, bags: Bags, purpose: str) -> Bags:
        """As many of the pairs as can be measured together, which takes a score for each pair and relation."""
        if len(bags) <= (most := _MEASURED_SCORES // len(self.relations)):
            return bags
        log.info("pairs drawn for %s: %d of %d", purpose, most, len(bags))
        return bags.select(np.sort(np.random.default_rng(0).choice(len(bags), most, replace=False)))

    def save(self, path: PathArg, *, force: bool = False) -> None:
        write_model(path, Contents(self.preset, self.knowledge, self.network.state_dict(), self.record), force)

    def dataset(self, data: Any) -> Dataset:
        dataset = Dataset(read_bags(data, labels=False), self.knowledge, self.preset, self.device)
        self.log_cropped(dataset.cropped)
        return dataset

    def log_cropped(self, count: int) -> None:
        if count:
            log.info("sentences cut to %d tokens around their pair: %d", self.preset.max_length, count)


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
