"""The whole job: from a knowledge graph and raw text to ranked new facts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex import systems
from tailrex.checkpoints import cached
from tailrex.corpus.discovery import log_limits
from tailrex.corpus.labels import bags_joining
from tailrex.corpus.scan import Scan, shard_documents
from tailrex.data.bags import Bags
from tailrex.data.tables import RELATIONS, PathArg, PathArgs
from tailrex.embeddings.knowledge import Knowledge
from tailrex.evaluation.summary import Evaluation
from tailrex.facts.precision import require_precision
from tailrex.facts.ranking import Facts
from tailrex.facts.selection import select
from tailrex.formats.documents import read_documents
from tailrex.formats.feedback import read_feedback
from tailrex.formats.graph import read_graph
from tailrex.formats.json_lines import write_json_lines
from tailrex.formats.relations import read_relations
from tailrex.nn.devices import find_device
from tailrex.progress import Stopwatch, log
from tailrex.report.page import write_page
from tailrex.shards.spools import Shards
from tailrex.shards.workspace import Workspace, workspace
from tailrex.storage import OutputFolder, write_json
from tailrex.systems.settings import Preset
from tailrex.training import curves
from tailrex.training.reviews import with_feedback
from tailrex.workflows.align import SPLITS, Alignment, align_corpus
from tailrex.workflows.model import Model
from tailrex.workflows.model_folder import model_record
from tailrex.workflows.partitions import find_facts
from tailrex.workflows.train import fit_model

OUTPUTS = ("facts.jsonl", "suggested.jsonl", "model", "metrics.json", "report.html")
_FEW_FACTS = 50


@dataclass(frozen=True, repr=False)
class Run:
    facts: pa.Table
    """New facts that a sentence states, best first."""
    suggested: pa.Table
    """Likely facts that no sentence states."""
    model: Model
    evaluation: Evaluation
    """On pairs held out from training, against the graph's own facts."""
    metrics: dict[str, Any]
    """What `metrics.json` holds."""


def run(
    kg: PathArg,
    corpus: PathArg,
    out: PathArg,
    *,
    entities: PathArg | None = None,
    relations: PathArg | None = None,
    word_vectors: PathArg | None = None,
    preset: PathArg | Preset = systems.DEFAULT,
    settings: Mapping[str, Any] | None = None,
    encoder: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    note: str = "",
    engine: str = "local",
    ray_address: str | None = None,
    precision: float | None = None,
    feedback: PathArgs | None = None,
    tensorboard: PathArg | None = None,
    force: bool = False,
) -> Run:
    """Align, train, evaluate and extract, and write `OUTPUTS` into `out`. `note` heads the report.

    `engine` aligns and extracts. Training stays on this machine. `precision` shortens the list of facts until it
    reaches that. `feedback` is one or more files of decisions on facts, and `tensorboard` a folder for live curves.
    """
    chosen, place = systems.resolve(preset, settings, encoder), find_device(device)
    require_precision(precision)
    curves.require_drawable(tensorboard, Path(out) / "model")
    watch, inputs = Stopwatch(), (kg, corpus, entities, relations, word_vectors, feedback)
    decisions = None if feedback is None else read_feedback(feedback)
    folder = OutputFolder(out, OUTPUTS, inputs, force, manifests={"model": model_record})
    with folder.writing() as (scratch, work), workspace(work, engine, ray_address) as space:
        with watch.stage("alignment"):
            triples, table = read_graph(kg, entities)
            listed = RELATIONS.empty_table() if relations is None else read_relations(relations)
            aligned = _align(triples, table, shard_documents(read_documents(corpus), space), seed, space, work)
        log_limits(aligned.scan)
        log.info("facts found in the text: %(matched)d of %(given)d", aligned.summary["facts"])
        if (matched := aligned.summary["facts"]["matched"]) < _FEW_FACTS:
            advice = (
                f"Only {matched} known facts were found in the text, which is too few to learn from or to measure by."
            )
            log.warning(note := f"{advice} Add facts, aliases or text. {note}".strip())
        materials = replace(aligned.materials(triples, table), relations=listed, word_vectors=word_vectors, cache=work)
        if decisions is not None:
            # A precision can only be judged by decisions that the model did not learn from.
            taught = decisions if precision is None else decisions.take(np.arange(0, len(decisions), 2))
            found = bags_joining(taught, aligned.scan, space, chosen.bag_sentences)
            materials = with_feedback(materials, taught, found)
        model = fit_model(materials, chosen, seed, place, watch, epochs, work=work, tensorboard=tensorboard)
        with watch.stage("evaluation"):
            evaluation = model.evaluate(model.sample(aligned.test, "evaluation"))
        with watch.stage("extraction"):
            facts = find_facts(model, aligned.scan, triples, space, device=device)
            facts, cut = select(facts, model.knowledge, precision, decisions)
        with watch.stage("writing"):
            model.save(scratch / "model")
            shown = {"evaluation": evaluation, "alignment": aligned.summary, "decisions": decisions, "note": note}
            _write_facts(scratch, facts, model.knowledge, corpus=corpus, folder=out, **shown)
        counts = {"supported": len(facts.supported), "suggested": len(facts.suggested), "already_known": facts.known}
        metrics = evaluation.to_dict() | {"new_facts": counts, "alignment": aligned.summary, "seconds": watch.seconds}
        metrics |= {"precision_cut": cut} if cut else {}
        write_json(scratch / "metrics.json", metrics)
    return Run(facts.supported, facts.suggested, model, evaluation, metrics)


def _align(triples: pa.Table, entities: pa.Table, corpus: Shards, seed: int, space: Workspace, work: Path) -> Alignment:
    """Kept in `work` under the content of its inputs, and memory-mapped from there."""

    def alignment(*_key: Any) -> Alignment:
        aligned = align_corpus(triples, entities, corpus, seed=seed, space=space)
        return replace(aligned, **{split: getattr(aligned, split).compact() for split in SPLITS})

    return cached(work, alignment, Alignment, Scan, Bags)(triples, entities, corpus.parts, seed)


def _write_facts(into: Path, facts: Facts, knowledge: Knowledge, **shown: Any) -> None:
    write_json_lines([facts.supported], into / "facts.jsonl")
    write_json_lines([facts.suggested], into / "suggested.jsonl")
    shown |= {name: getattr(knowledge, name) for name in ("tree", "support", "descriptions", "entities")}
    write_page(into / "report.html", facts.supported, facts.suggested, known=knowledge.known_triples(), **shown)
