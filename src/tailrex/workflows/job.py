"""What a run is given and what it makes, and the steps that need the graph's facts to be aligned with sentences."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch

from tailrex.checkpoints import cached
from tailrex.corpus.discovery import log_limits
from tailrex.corpus.labels import bags_joining
from tailrex.corpus.scan import Scan, shard_documents
from tailrex.data.bags import Bags
from tailrex.data.tables import DOCUMENTS, TRIPLES, PathArg
from tailrex.evaluation.summary import Evaluation
from tailrex.facts.measuring import evaluate_list
from tailrex.facts.ranking import Facts
from tailrex.facts.selection import Cut, select
from tailrex.formats.feedback import lessons
from tailrex.progress import Stopwatch, log
from tailrex.shards.spools import Shards
from tailrex.shards.workspace import Workspace
from tailrex.systems.settings import Preset
from tailrex.training.reviews import with_feedback
from tailrex.workflows.align import SPLITS, Alignment, align_corpus
from tailrex.workflows.bag_model import BagModel
from tailrex.workflows.model import Model, Search
from tailrex.workflows.train import fit_bags

_FEW_FACTS = 50


@dataclass(frozen=True)
class Job:
    pieces: Shards
    """The corpus."""
    search: Search
    preset: Preset
    decisions: pa.Table | None
    precision: float | None
    word_vectors: PathArg | None
    tensorboard: PathArg | None
    epochs: int | None
    seed: int
    device: torch.device
    space: Workspace
    work: Path
    """Where finished steps are kept until the run ends."""
    watch: Stopwatch

    @property
    def taught(self) -> pa.Table | None:
        """The decisions to learn from. A precision can only be judged by the others."""
        if self.decisions is None:
            return None
        taught = lessons(self.decisions)
        return taught if self.precision is None else taught.take(np.arange(0, len(taught), 2))


class Outcome(NamedTuple):
    model: Model
    facts: Facts
    cut: dict[str, Any]
    """How a precision was set."""
    evaluation: Evaluation
    entities: Iterable[pa.Table]
    """`ENTITIES` that the text mentions, with their `mentions`."""
    metrics: dict[str, Any]
    """Further entries of `metrics.json`."""
    note: str = ""
    listed: Evaluation | None = None
    """Where `evaluation` ranks pairs: that of the facts which would be listed among them."""


def run_on_bags(job: Job) -> Outcome:
    search, note = job.search, ""
    aligned = align_job(job, search.triples, search.entities)
    if (matched := aligned.summary["facts"]["matched"]) < _FEW_FACTS:
        advice = f"Only {matched} known facts were found in the text, which is too few to learn from or to measure by."
        log.warning(note := f"{advice} Add facts, aliases or text.")
    model = train_on(job, aligned, search.triples, search.entities, search.relations, job.taught)
    with job.watch.stage("evaluation"):
        evaluation = model.evaluate(test := model.sample(aligned.test, "evaluation"))
    with job.watch.stage("extraction"):
        scan, tags = (aligned.scan, None) if search.ner is None else model.scan(job.pieces, search, job.space)
        facts = model.list_facts(scan, tags, search.triples, search, job.space)
        facts, cut = select(facts, model, job.precision, job.decisions)
        listed = _evaluate_listed(model, test, search.min_score, cut)
    found = scan.entities.append_column("mentions", pa.array(scan.mentions)).filter(scan.mentions > 0)
    entities = [found.sort_by([("mentions", "descending"), ("id", "ascending")])]
    return Outcome(model, facts, cut, evaluation, entities, {"alignment": aligned.summary}, note, listed)


def _evaluate_listed(model: BagModel, test: Bags, min_score: float | None, cut: dict[str, Any]) -> Evaluation:
    listed = model.new_facts(test, TRIPLES.empty_table(), min_score, explain=False, suggested=1).supported
    if cut:
        listed = listed.filter(Cut.of(cut).passes(listed, model.relations))
    return evaluate_list(listed, test.triples(), model.relations, model.support)


def align_job(job: Job, triples: pa.Table, entities: pa.Table) -> Alignment:
    """Kept under the content of its inputs, and memory-mapped from there."""

    def alignment(*_key: Any) -> Alignment:
        aligned = align_corpus(triples, entities, corpus, seed=job.seed, space=job.space)
        return replace(aligned, **{split: getattr(aligned, split).compact() for split in SPLITS})

    with job.watch.stage("alignment"):
        corpus = shard_documents((piece.select(DOCUMENTS.names) for piece in job.pieces), job.space)
        aligned = cached(job.work, alignment, Alignment, Scan, Bags)(triples, entities, corpus.parts, job.seed)
    log_limits(aligned.scan)
    log.info("facts that share a sentence: %(matched)d of %(given)d", aligned.summary["facts"])
    return aligned


def train_on(
    job: Job,
    aligned: Alignment,
    triples: pa.Table,
    entities: pa.Table,
    relations: pa.Table | None,
    decisions: pa.Table | None,
) -> BagModel:
    preset = job.preset if job.preset.reader == "bag" else job.preset.of_prior
    materials = replace(aligned.materials(triples, entities), word_vectors=job.word_vectors, cache=job.work)
    if relations is not None:
        materials = replace(materials, relations=relations)
    if decisions is not None:
        found = bags_joining(decisions, aligned.scan, job.space, preset.bag_sentences)
        materials = with_feedback(materials, decisions, found)
    return fit_bags(materials, preset, job.seed, job.device, job.watch, job.epochs, None, job.work, job.tensorboard)
