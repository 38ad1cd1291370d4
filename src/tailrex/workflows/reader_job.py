"""A run with the pretrained reader: find the mentions, adapt, read, measure and rank."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from tailrex.checkpoints import fingerprint
from tailrex.data.documents import VALUE_KINDS, Document
from tailrex.data.tables import RELATIONS, positions
from tailrex.errors import InputError
from tailrex.facts.known import FactSet
from tailrex.facts.measuring import Split, basis_of, evaluate_list, split_documents
from tailrex.facts.precision import FEWEST_FACTS, Judged
from tailrex.facts.ranking import Facts
from tailrex.facts.selection import Cut, select, verdicts
from tailrex.facts.statements import MERGED, one_way
from tailrex.progress import log
from tailrex.shards.spools import Shards
from tailrex.text.stored import documents_of
from tailrex.training.reviews import require_relations
from tailrex.workflows import reading
from tailrex.workflows.adapting import PRIOR_FACTS, adapted, calibrated, unadapted
from tailrex.workflows.align import Alignment, NothingMatched
from tailrex.workflows.job import Job, Outcome, align_job, train_on
from tailrex.workflows.reader_model import ReaderModel
from tailrex.workflows.train import preset_content

_ENTITIES = """
    WITH named AS (SELECT unnest(entities) AS entity, unnest(counts) AS mentions FROM stored)
    SELECT entity.id AS id, list_sort(list(DISTINCT entity.name)) AS names, min(entity.types) AS types,
        sum(mentions)::BIGINT AS mentions
    FROM named GROUP BY id ORDER BY mentions DESC, id
"""


def run_on_documents(job: Job) -> Outcome:
    model, search, space = _starting_model(job), job.search, job.space
    given = job.pieces.parts, preset_content(job.preset), vars(search) | {"device": None}, job.seed
    key = fingerprint(*given)
    with job.watch.stage("finding mentions"):
        found = reading.find_mentions(model, job.pieces, search, space, job.work / f"mentions-{key}")
    counts = reading.counts_of(found)
    if not counts["sentences"]:
        raise InputError("reading the corpus gave no sentence", "Check that --corpus names files that hold text.")
    key = fingerprint(key, job.taught and job.taught.select(["head", "relation", "tail", "accepted"]), job.epochs)
    with job.watch.stage("adapting"):
        split = _split(model, found, counts["documents"])
        model = replace(model, memory=replace(model.memory, support=Counter(split.taught["relation"].to_pylist())))
        graph = model.known_triples()
        graph = graph.filter(~FactSet.of(split.withheld).holds(graph, model.symmetric))
        model = adapted(model, _others(found, split.held_out), graph, job.epochs, job.work / f"reader-{key}")
    model, aligned = _with_prior(model, job)
    with job.watch.stage("reading"):
        claims = reading.read_documents(model, found, search, space, job.work / f"claims-{key}")
    with job.watch.stage("ranking"):
        tested = _held_out_list(model, claims, split, job)
        model = calibrated(model, Judged.of(tested, model.relations, "text_score"))
        facts = reading.list_facts(model, claims, aligned.scan if aligned else None, search, space)
    reviews = _reviews(model, facts, job.decisions)
    facts, cut = select(facts, model, job.precision, job.decisions)
    if cut:
        tested = tested.filter(Cut.of(cut).passes(tested, model.relations))
    evaluation = evaluate_list(tested, one_way(split.withheld, model.symmetric), model.relations, model.support)
    log.info("%s", basis := basis_of(evaluation, len(split.held_out)))
    metrics = {"basis": basis, "too_few_labels": evaluation.facts < FEWEST_FACTS, **_expected(model, facts), **reviews}
    metrics |= {"corpus": dict(counts), "alignment": aligned and aligned.summary}
    model.record.update(seconds=dict(job.watch.seconds))
    return Outcome(model, facts, cut, evaluation, _entities(model, found, job), metrics)


def _starting_model(job: Job) -> ReaderModel:
    """It lists the relations of the user's table, or else the graph's, or else its own."""
    search = job.search
    if search.relations is None and len(search.triples):
        search = replace(search, relations=RELATIONS.empty_table())
    model = unadapted(job.preset, job.device, job.seed).prepared(search)
    if not model.is_pretrained and not len(search.triples):
        raise InputError("with another encoder, the reader has only a graph to learn from", "Give --kg.")
    if job.decisions is not None:
        require_relations(job.decisions, {*model.relations, *model.memory.known.relations.to_pylist()})
    return replace(model, memory=model.memory.taught(job.taught))


def _split(model: ReaderModel, found: Shards, count: int) -> Split:
    graph = model.known_triples().filter(pc.field("relation").isin(model.relations))
    decided = pa.concat_tables([model.memory.accepted.triples(), model.memory.rejected.triples()])
    named = (entities.values.field("id") for table in found for entities in table["entities"])
    split = split_documents(named, count, graph, decided)
    if len(graph):
        log.info("facts whose two ends share a document: %d of %d", len(split.taught) + len(split.withheld), len(graph))
    return split


def _others(found: Shards, held_out: np.ndarray) -> Iterator[Document]:
    skipped, documents = set(held_out.tolist()), (document for table in found for document in documents_of(table))
    return (document for number, document in enumerate(documents) if number not in skipped)


def _with_prior(model: ReaderModel, job: Job) -> tuple[ReaderModel, Alignment | None]:
    triples, aligned = model.known_triples(), None
    if not len(triples):
        return model, None
    log.info("learning a prior from the graph's facts that share a sentence")
    try:
        aligned = align_job(job, triples, model.entities)
    except NothingMatched as error:
        log.warning("%s", error)
    if aligned is None or aligned.summary["facts"]["matched"] < PRIOR_FACTS:
        log.info("with fewer than %d such facts the graph gives no prior, so score equals text_score", PRIOR_FACTS)
        return model, aligned
    listed, decisions, learned = job.search.relations, job.taught, list(aligned.train.support)
    if listed is not None:
        listed = listed.filter(pc.field("id").isin([*learned, *listed["parent"].drop_null().to_pylist()]))
    if decisions is not None:
        decisions = decisions.filter(pc.field("relation").isin(learned))
        decisions = decisions.filter(~model.is_new(decisions).any(axis=1))
    return model.ranked_by(train_on(job, aligned, triples, model.entities, listed, decisions or None)), aligned


def _held_out_list(model: ReaderModel, claims: Shards, split: Split, job: Job) -> pa.Table:
    """What the held-out documents alone would add to the facts that were taught, and whether the graph has each."""
    held_out = job.space.shards()
    for table in claims if len(split.held_out) else ():
        held_out.add(table.filter(np.isin(table["number"], split.held_out)))
    facts = pa.concat_tables([MERGED.empty_table(), *reading.merged_facts(model, held_out, job.space)])
    facts = facts.filter(~FactSet.of(split.taught).holds(facts, model.symmetric))
    return facts.append_column("accepted", pa.array(model.is_known(facts)))


def _expected(model: ReaderModel, facts: Facts) -> dict[str, Any]:
    chances = expit(
        model.memory.calibration(model.relations).logits(Judged.of(facts.supported, model.relations, "text_score"))
    )
    return {"expected_precision": {"value": chances.mean() if len(chances) else None, "basis": model.precision_basis}}


def _reviews(model: ReaderModel, facts: Facts, decisions: pa.Table | None) -> dict[str, Any]:
    """The decisions on stated facts. Only those that the model did not learn from say how good the others are."""
    if decisions is None:
        return {}
    accepted, rejected = verdicts(facts.supported, decisions, model.symmetric)
    judged = (accepted | rejected) & ~model.was_taught(facts.supported)
    counts = {"given": len(decisions), "learned_from": len(model.memory.accepted) + len(model.memory.rejected)}
    counts |= {"others_on_stated_facts": int(judged.sum()), "of_those_accepted": int(accepted[judged].sum())}
    return {"decisions": counts}


def _entities(model: ReaderModel, found: Shards, job: Job) -> Iterator[pa.Table]:
    """One of the user's table keeps its names. A new one has its fullest name, and the others as aliases."""
    stored = job.space.shards()
    for table in found:
        counts = [Counter(mention[0] for mention in each) for each in table["mentions"].to_pylist()]
        by_entity = [[count[row] for row in range(len(count))] for count in counts]
        stored.add(pa.table([table["entities"], pa.array(by_entity, pa.list_(pa.int64()))], ["entities", "counts"]))
    for part in job.space.query(_ENTITIES, stored=stored):
        rows = positions(part["id"], model.entities["id"])
        given = model.entities.take(pa.array(rows, mask=rows < 0)).to_pylist()
        entities = [
            (own if own["id"] else _new_entity(row)) | {"mentions": row["mentions"]}
            for row, own in zip(part.to_pylist(), given, strict=True)
            if own["id"] or not set(row["types"]) & set(VALUE_KINDS)
        ]
        yield pa.Table.from_pylist(entities)


def _new_entity(row: dict[str, Any]) -> dict[str, Any]:
    name = max(row["names"], key=len)
    return {
        "id": row["id"],
        "name": name,
        "aliases": [each for each in row["names"] if each != name],
        "types": row["types"],
    }
