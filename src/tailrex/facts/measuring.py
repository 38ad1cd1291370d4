"""How good a reader's list is, judged by the graph on documents that the reader did not learn from."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tailrex.data import ragged
from tailrex.data.bags import FACTS, Bags
from tailrex.data.ragged import Array
from tailrex.data.tables import codes, positions
from tailrex.evaluation.summary import Evaluation, evaluate_scores
from tailrex.facts.known import FactSet
from tailrex.facts.precision import FEWEST_FACTS
from tailrex.readers.protocol import STATED

_EVERY, _MOST_DOCUMENTS = 8, 1000
_FEWEST_KNOWN = 200
"""A smaller graph has too few facts to spare any."""


class Split(NamedTuple):
    held_out: Array
    """The numbers of the documents to measure on."""
    taught: pa.Table
    """The graph's facts whose two ends are in one of the other documents."""
    withheld: pa.Table
    """Those whose two ends meet only in held-out documents."""


def split_documents(documents: Iterable[pa.Array], count: int, graph: pa.Table, decided: pa.Table) -> Split:
    """`documents` are the ids of each one's entities. One that holds a `decided` pair is never held out."""
    facts = FactSet.of(graph, decided)
    order = np.argsort(facts.facts[:, 0], kind="stable")
    heads, _, tails = facts.facts[order].T
    offsets = np.searchsorted(heads, np.arange(len(facts.ids) + 1))
    every = max(_EVERY, count // _MOST_DOCUMENTS) if len(graph) >= _FEWEST_KNOWN else count + 1
    held_out, met = [], np.zeros((2, len(facts)), bool)
    for number, ids in enumerate(documents if len(facts) else ()):
        named = np.setdiff1d(facts.rows_of(ids), -1)
        headed, _ = ragged.select(offsets, named)
        found = order[headed[np.isin(tails[headed], named)]]
        if is_held_out := number % every == every - 1 and (found < len(graph)).all():
            held_out.append(number)
        met[int(is_held_out), found] = True
    taught, tested = met[:, : len(graph)]
    return Split(np.array(held_out, np.int64), graph.filter(taught), graph.filter(tested & ~taught))


def evaluate_list(listed: pa.Table, gold: pa.Table, relations: list[str], support: Mapping[str, int]) -> Evaluation:
    """Precision, recall and F1 of all the `listed` facts, which `text_score` ranks for the other figures."""
    ends = pa.concat_tables(table.select(["head", "tail"]) for table in (listed, gold))
    (head, _), (tail, tails) = map(codes, ends.columns)
    pair, distinct = codes(pa.chunked_array([head * len(tails) + tail]))
    scores = np.zeros((len(distinct), len(relations)), np.float32)
    scores[pair[: len(listed)], positions(listed["relation"], pa.array(relations))] = listed["text_score"]
    facts = pa.table([pair[len(listed) :], gold["relation"], np.ones(len(gold), np.int64)], schema=FACTS)
    pairs, none = ends.take(np.unique(pair, return_index=True)[1]), np.zeros(0, np.int64)
    bags = Bags(pairs, np.zeros(len(pairs) + 1, np.int64), none, none, pa.nulls(0), pa.nulls(0), facts)
    return evaluate_scores(scores, bags, relations, dict(support), shared_pairs=0, threshold=STATED)


def basis_of(evaluation: Evaluation, documents: int) -> str:
    """What the figures of `evaluate_list` rest on, for people to read."""
    if not evaluation.facts:
        return "No held-out fact of a graph backs any figure. Review some facts, or use `tailrex evaluate FACTS GOLD`."
    return (
        f"The figures are those of the facts listed from {documents:,} held-out documents, against the "
        f"{evaluation.facts:,} facts of the graph whose two ends meet only there. Both are lower estimates: a true "
        "fact that the graph lacks counts as wrong, and one that the text does not state counts as missed."
    ) + " So few facts are too few to measure by." * (evaluation.facts < FEWEST_FACTS)
