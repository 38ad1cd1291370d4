"""New facts, best first, with the sentences that state them."""

from numbers import Real
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from torch import nn

from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.data.matching import is_among
from tailrex.data.ragged import Array
from tailrex.data.tables import TRIPLES
from tailrex.errors import InputError
from tailrex.facts.predictions import PAIR_COLUMNS
from tailrex.readers.bag.evidence import SUPPORTED
from tailrex.readers.bag.explanation import explanations
from tailrex.readers.bag.reader import MIN_SCORE
from tailrex.readers.bag.scoring import Scored, score_with_evidence
from tailrex.training.dataset import Dataset

SUGGESTED = 0.5
"""The score that a fact needs to be suggested without support from the text."""
EVIDENCE_SENTENCES = 3
_FEW_ROWS = 20


class Facts(NamedTuple):
    supported: pa.Table
    """Facts that a sentence states."""
    suggested: pa.Table
    """Likely facts that no sentence states. Their evidence is only the closest that the text comes."""
    known: int
    """How many were left out as already known, or rejected."""


class _Found(NamedTuple):
    pair: Array
    relation: Array
    score: Array
    text_score: Array
    sizes: Array
    """Sentences of evidence for each fact. The two fields below hold them end to end."""
    instance: Array
    sentence_score: Array


def new_facts(
    network: nn.Module,
    data: Dataset,
    known: pa.Table | None,
    min_score: float = MIN_SCORE,
    explain: bool = True,
    suggested: float = SUGGESTED,
) -> Facts:
    """Score every pair of `data`. Leave out rejected facts, and the `known` triples: by default, the model's own."""
    require_min_score(min_score)
    nothing = _Found(*(np.zeros(0, np.float32 if "score" in field else np.int64) for field in _Found._fields))
    parts = [nothing, *(_find(scored, min_score, suggested) for scored in score_with_evidence(network, data))]
    found, knowledge = _Found(*map(np.concatenate, zip(*parts, strict=True))), data.knowledge
    table = _table(found, data.bags, knowledge.predicted)
    is_new = ~(knowledge.is_known(table) if known is None else is_among(table, known))
    rows = np.flatnonzero(is_new & (knowledge.decisions_on(table) >= 0))
    pairs, relations = found.pair[rows], found.relation[rows]
    new = table.take(rows)
    if explain:
        support = np.array([knowledge.support.get(name, 0) for name in knowledge.predicted])
        new = new.append_column("explanation", explanations(network, data, pairs, relations))
        new = new.append_column("priority", rounded(priority(found.score[rows], support[relations])))
    new = new.sort_by([("score", "descending"), *((name, "ascending") for name in TRIPLES.names)])
    supported = pc.field("text_score") >= SUPPORTED
    return Facts(new.filter(supported), new.filter(~supported), len(table) - len(new))


def require_min_score(min_score: object) -> None:
    if min_score is not None and not (isinstance(min_score, Real) and 0 <= float(min_score) <= 1):
        raise InputError(f"min_score is {min_score!r:.40}", "Give a number from 0 to 1, and several texts as one list.")


def priority(scores: Array, support: Array) -> Array:
    """What a decision would teach: most where the model is unsure, and the relation has few training rows."""
    return (scores * (1 - scores) / (support + _FEW_ROWS)).astype(np.float32)


def _find(scored: Scored, min_score: float, suggested: float) -> _Found:
    batch = scored.batch
    bag, relation = np.nonzero(scored.pair >= np.where(scored.text >= SUPPORTED, min_score, max(min_score, suggested)))
    sentences, offsets = ragged.select(batch.offsets, bag)
    fact = ragged.owners(offsets)
    scores = scored.sentence[sentences, relation[fact]]
    # The best sentence always stands; another only if it supports the fact.
    order, rank = np.lexsort((-scores, fact)), np.arange(len(fact)) - offsets[fact]
    kept = order[(rank == 0) | ((rank < EVIDENCE_SENTENCES) & (scores[order] >= SUPPORTED))]
    figures = scored.pair[bag, relation], scored.text[bag, relation]
    sizes = np.bincount(fact[kept], minlength=len(bag))
    return _Found(batch.pairs[bag], relation, *figures, sizes, batch.instances[sentences[kept]], scores[kept])


def _table(found: _Found, bags: Bags, relations: list[str]) -> pa.Table:
    sentence, spans = bags.sentence[found.instance], bags.spans[found.instance]
    evidence = {
        "document": bags.documents.take(sentence),
        "text": bags.texts.take(sentence),
        "head_span": pa.FixedSizeListArray.from_arrays(spans[:, :2].ravel(), 2),
        "tail_span": pa.FixedSizeListArray.from_arrays(spans[:, 2:].ravel(), 2),
        "score": rounded(found.sentence_score),
        "start": pa.nulls(len(sentence), pa.int64())
        if bags.starts is None
        else pa.array(bags.starts[sentence], "int64"),
    }
    sentences = pa.StructArray.from_arrays(list(evidence.values()), list(evidence))
    return pa.table(
        {
            **{name: bags.pairs[name].take(found.pair) for name in PAIR_COLUMNS},
            "relation": pa.array(relations).take(found.relation),
            "score": rounded(found.score),
            "text_score": rounded(found.text_score),
            "evidence": pa.LargeListArray.from_arrays(ragged.offsets_of(found.sizes), sentences),
        }
    )


def rounded(scores: Array) -> pa.Array:
    """The digits that a float32 has, without those that widening it would make up."""
    return pa.array(scores).cast(pa.string()).cast(pa.float64())
