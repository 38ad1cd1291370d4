"""A user's decisions on facts, as trusted labels."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.bags import FACTS, Bags
from tailrex.data.matching import is_among
from tailrex.data.splits import joins
from tailrex.data.tables import INSTANCES, SPAN_COLUMNS, TRIPLES
from tailrex.errors import InputError
from tailrex.formats.labels import unknown_labels
from tailrex.progress import log
from tailrex.training.materials import Materials

_ENDS = ["head", "tail"]


def with_feedback(materials: Materials, feedback: pa.Table | None, found: Bags | None = None) -> Materials:
    """Correct the labels of the pairs at hand, and train on the others too.

    Their sentences are those `found` in a corpus, or else those that `feedback` brings. A held-out pair stays held out.
    """
    if feedback is None:
        return materials
    _require_same_graph(materials, feedback)
    train, valid = materials.train, materials.valid
    apart, widened = pa.concat_tables([valid.pairs, materials.other_held_out]), train
    for bags in filter(None, (found, _bags_of(feedback))):
        is_new = ~joins(bags.pairs, apart) & ~is_among(bags.pairs, widened.pairs, _ENDS)
        added = bags.select(np.flatnonzero(is_new & is_among(bags.pairs, feedback, _ENDS)))
        widened = Bags.end_to_end([widened, added.compact()])
    held_out = joins(feedback, apart)
    trained = ~held_out & is_among(feedback, widened.pairs, _ENDS)
    message = "decisions: %d to train on, %d on held-out pairs, and %d without a sentence to learn from"
    log.info(message, trained.sum(), held_out.sum(), (~held_out & ~trained).sum())
    if not len((corrected := _corrected(widened, feedback)).facts):
        raise InputError("the decisions reject every fact to train on", "Training needs at least one fact.")
    rejected = feedback.filter(~pc.field("accepted"))
    known = pa.concat_tables([materials.triples, train.triples(), valid.triples()])
    return replace(
        materials,
        train=corrected,
        valid=_corrected(valid, feedback),
        triples=materials.triples.filter(~is_among(materials.triples, rejected)),
        known=known.filter(~is_among(known, rejected)),
        feedback=feedback.select([*TRIPLES.names, "accepted"]),
        labelled_pairs=len(train),
    )


def require_relations(feedback: pa.Table, known: set[str]) -> None:
    if unknown := unknown_labels(Counter(feedback["relation"].to_pylist()), known):
        cause = f"decisions on relations that no other input has: {', '.join(map(str, unknown[:5]))}"
        raise InputError(
            cause, "Check that they belong to this graph. To learn a new relation, list it in --relations."
        )


def _require_same_graph(materials: Materials, feedback: pa.Table) -> None:
    listed = [*materials.triples["relation"].unique().to_pylist(), *materials.relations["id"].to_pylist()]
    require_relations(feedback, {*listed, *materials.train.support, *materials.valid.support})
    ids = materials.entities["id"].combine_chunks()
    if strangers := len(feedback.filter(~pc.field("head").isin(ids) | ~pc.field("tail").isin(ids))):
        log.warning("decisions on entities that no other input has: %d of %d", strangers, len(feedback))


def _bags_of(decisions: pa.Table) -> Bags:
    rows = [
        {
            **{name: decision[name] for name in _ENDS},
            **{f"{side}_name": decision[f"{side}_name"] or decision[side] for side in _ENDS},
            **{f"{side}_types": [] for side in _ENDS},
            **dict(zip(SPAN_COLUMNS, [*sentence["head_span"], *sentence["tail_span"]], strict=True)),
            **{name: sentence[name] for name in ("text", "document")},
        }
        for decision in decisions.to_pylist()
        for sentence in decision["evidence"]
    ]
    return Bags.from_instances(pa.Table.from_pylist(rows, INSTANCES))


def _corrected(bags: Bags, feedback: pa.Table) -> Bags:
    triples, numbered = bags.triples(), bags.pairs.select(_ENDS).append_column("pair", pa.array(np.arange(len(bags))))
    kept = bags.facts.filter(~is_among(triples, feedback.filter(~pc.field("accepted"))))
    accepted = feedback.filter(np.asarray(feedback["accepted"]) & ~is_among(feedback, triples))
    found = accepted.select(TRIPLES.names).join(numbered, _ENDS, join_type="inner")
    added = pa.table([found["pair"], found["relation"], bags.sizes[found["pair"].to_numpy()]], schema=FACTS)
    order = [("pair", "ascending"), ("relation", "ascending")]
    return replace(bags, facts=pa.concat_tables([kept, added]).sort_by(order))
