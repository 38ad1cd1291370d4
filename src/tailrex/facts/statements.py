"""From what single documents state to facts, each with its best evidence in the whole corpus."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.data.documents import Document, Relation, Statement
from tailrex.data.tables import TRIPLES
from tailrex.facts.prior import ranked
from tailrex.facts.ranking import EVIDENCE_SENTENCES, SUGGESTED, priority, rounded
from tailrex.formats.facts import FACTS
from tailrex.readers.protocol import STATED

Row = dict[str, Any]

_EVIDENCE = FACTS.field("evidence").type.value_type
_NAMED = [FACTS.field(name) for name in ("head", "tail", "head_name", "tail_name", "relation")]
_ABOUT = pa.schema(
    {"head_is_new": pa.bool_(), "tail_is_new": pa.bool_(), "head_type": pa.string(), "tail_type": pa.string()}
)
CLAIMS = pa.schema([*_NAMED, *_ABOUT, *_EVIDENCE, FACTS.field("explanation"), ("prior", pa.float64())])
"""A passage for a fact. Where `prior` is set, it is the graph that claims the fact and not the reader."""
MERGED = pa.schema(
    [
        *_NAMED,
        *dict.fromkeys(("score", "text_score"), pa.float64()).items(),
        FACTS.field("evidence"),
        FACTS.field("explanation"),
        *_ABOUT,
        ("prior", pa.float64()),
    ]
)
_FACTS_AT_ONCE = 2**13
_DIGITS = 7
"""Those that a float32 has."""


def read_claims(document: Document, statements: Iterable[Statement], relations: Sequence[Relation]) -> Iterator[Row]:
    for statement in statements:
        relation = relations[statement.relation]
        row: Row = {"relation": relation.id, "document": document.id}
        for side, entity in (("head", statement.head), ("tail", statement.tail)):
            id, name, types, is_new = document.entities[entity]
            row |= {side: id, f"{side}_name": name, f"{side}_is_new": is_new, f"{side}_type": next(iter(types), None)}
        for (start, end), head, tail, _, score in statement.evidence:
            spans = {"head_span": [at - start for at in head], "tail_span": [at - start for at in tail]}
            passage = {"text": document.text[start:end], "start": start, "score": round(float(score), _DIGITS)}
            yield _one_way(row | spans | passage, relation.symmetric)


def prior_claims(facts: pa.Table, relations: Sequence[Relation]) -> pa.Table:
    """`CLAIMS` from a bag model's facts, as far as they are of these relations."""
    symmetric = {relation.id: relation.symmetric for relation in relations}
    rows = (
        fact | fact["evidence"][0] | {"prior": fact["score"], "score": 0.0, "head_is_new": False, "tail_is_new": False}
        for fact in facts.to_pylist()
        if fact["relation"] in symmetric
    )
    return pa.Table.from_pylist([_one_way(row, symmetric[row["relation"]]) for row in rows], CLAIMS)


def one_way(triples: pa.Table, symmetric: Collection[str]) -> pa.Table:
    """Distinct `TRIPLES`, with those of a symmetric relation the way round in which they are listed."""
    rows = (_one_way(row, row["relation"] in symmetric) for row in triples.select(TRIPLES.names).to_pylist())
    return pa.Table.from_pylist(list({itemgetter(*TRIPLES.names)(row): row for row in rows}.values()), TRIPLES)


def _one_way(row: Row, symmetric: bool) -> Row:
    if not symmetric or row["head"] <= row["tail"]:
        return row
    other = {"head": "tail", "tail": "head"}
    return {other.get(name[:4], name[:4]) + name[4:]: value for name, value in row.items()}


def merge_claims(claims: Iterable[pa.Table], prior_weight: float) -> Iterator[pa.Table]:
    """`MERGED`, a part at a time. The claims are ordered by fact, and best first within one."""
    rows = (row for part in claims for row in part.to_pylist())
    facts = (_fact(group) for _, group in groupby(rows, itemgetter(*TRIPLES.names)))
    while part := list(islice(facts, _FACTS_AT_ONCE)):
        table = pa.Table.from_pylist(part, MERGED)
        text = table["text_score"].to_numpy()
        scores = np.maximum(ranked(text, table["prior"].to_numpy(), prior_weight), text)
        yield _with_scores(table, scores)


def lists_of(
    facts: pa.Table, support: Mapping[str, int], min_text_score: float, min_score: float
) -> tuple[pa.Table, pa.Table]:
    """The stated and the suggested ones of `MERGED` facts."""
    score, text, prior = (facts[name].to_numpy() for name in ("score", "text_score", "prior"))
    rows = np.array([support.get(name, 0) for name in facts["relation"].to_pylist()])
    facts = facts.append_column("priority", rounded(priority(text, rows))).drop_columns("prior")
    is_stated = (text >= min_text_score) & (score >= min_score)
    is_suggested = ~is_stated & (text < STATED) & (prior >= max(min_score, SUGGESTED))
    return facts.filter(is_stated), _with_scores(facts, prior).filter(is_suggested)


def _with_scores(facts: pa.Table, scores: np.ndarray) -> pa.Table:
    return facts.set_column(facts.schema.get_field_index("score"), "score", pa.array(scores, pa.float64()))


def _fact(claims: Iterator[Row]) -> Row:
    """The best passage always stands, and another only if it states the fact."""
    best = next(claims)
    passages = {best["text"]: best}
    guess = best
    for claim in claims:
        if (claim["prior"] or 0) > (guess["prior"] or 0):
            guess = claim
        if claim["score"] >= STATED and len(passages) < EVIDENCE_SENTENCES:
            passages.setdefault(claim["text"], claim)
    from_prior = {"prior": guess["prior"], "explanation": guess["explanation"]}
    return best | from_prior | {"text_score": best["score"], "evidence": list(passages.values())}
