"""The whole job: from raw text, and perhaps a knowledge graph, to ranked new facts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from tailrex import systems
from tailrex.data.tables import PathArg, PathArgs
from tailrex.errors import InputError
from tailrex.evaluation.summary import Evaluation
from tailrex.facts.precision import require_precision
from tailrex.facts.provenance import Provenance
from tailrex.facts.ranking import Facts, require_min_score
from tailrex.formats.entities_found import write_entities
from tailrex.formats.feedback import read_feedback
from tailrex.formats.graph import read_graph
from tailrex.formats.json_lines import write_json_lines
from tailrex.formats.relations import read_relations
from tailrex.nn.devices import find_device
from tailrex.progress import Stopwatch, log
from tailrex.report.page import write_page
from tailrex.shards.spools import Shards
from tailrex.shards.workspace import workspace
from tailrex.storage import OutputFolder, write_json
from tailrex.systems.settings import Preset
from tailrex.text.language import is_english
from tailrex.training import curves
from tailrex.urls import locate
from tailrex.workflows.job import Job, run_on_bags
from tailrex.workflows.model import Model, Search
from tailrex.workflows.model_folder import model_record
from tailrex.workflows.reader_job import run_on_documents
from tailrex.workflows.reading import sample_texts, store_pieces
from tailrex.workflows.train import require_epochs

ENTITIES_FOUND = "entities-found.csv"
OUTPUTS = ("facts.jsonl", "suggested.jsonl", ENTITIES_FOUND, "model", "metrics.json", "report.html")
_NOT_ENGLISH = (
    "The text is not in English, which is all that the pretrained reader reads, so the run uses the preset fast."
)


@dataclass(frozen=True, repr=False)
class Run:
    facts: pa.Table
    """New facts that the text states, best first."""
    suggested: pa.Table
    """Likely facts that it does not state."""
    model: Model
    evaluation: Evaluation
    """On what was held out from training, against the graph's own facts."""
    metrics: dict[str, Any]
    """What `metrics.json` holds."""


def run(
    kg: PathArg | None = None,
    corpus: PathArg | None = None,
    out: PathArg | None = None,
    *,
    entities: PathArg | None = None,
    relations: PathArg | None = None,
    ner: str | None = None,
    ner_types: str | Collection[str] = (),
    word_vectors: PathArg | None = None,
    preset: PathArg | Preset | None = None,
    settings: Mapping[str, Any] | None = None,
    encoder: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    note: str = "",
    engine: str = "local",
    ray_address: str | None = None,
    min_score: float | None = None,
    precision: float | None = None,
    include_known: bool = False,
    feedback: PathArgs | None = None,
    tensorboard: PathArg | None = None,
    force: bool = False,
) -> Run:
    """Learn from the graph, find the facts of the corpus, and write `OUTPUTS` into `out`. `note` heads the report.

    `preset` is `accurate` unless the text is not English. `engine` works through the corpus, while training stays on
    this machine. `feedback` is one or more files of decisions on facts, and `tensorboard` a folder for live curves.
    The other options are those of `extract` and `train`.
    """
    if corpus is None or out is None:
        raise InputError(
            "a run needs a corpus and a folder to write", "Without a graph, call run(corpus=..., out=...)."
        )
    chosen, place = systems.resolve(preset or systems.FOR_ENGLISH, settings, encoder), find_device(device)
    _require_graph(kg, chosen)
    require_epochs(epochs)
    require_min_score(min_score)
    require_precision(precision)
    curves.require_drawable(tensorboard, Path(out) / "model")
    watch, inputs = Stopwatch(), (kg, corpus, entities, relations, word_vectors, feedback)
    decisions = None if feedback is None else read_feedback(feedback)
    # The table that an earlier run wrote here is the user's, once it is given back.
    is_given_back = entities is not None and locate(entities).resolve() == (locate(out) / ENTITIES_FOUND).resolve()
    outputs = [name for name in OUTPUTS if name != ENTITIES_FOUND or not is_given_back]
    folder = OutputFolder(out, outputs, inputs, force, manifests={"model": model_record})
    with folder.writing() as (scratch, work), workspace(work, engine, ray_address) as space:
        listed, sources = None if relations is None else read_relations(relations), Provenance(space.folder)
        graph = read_graph(kg, entities, values=chosen.finds_values)
        pieces = store_pieces(sources.read(corpus, mentions=chosen.reader == "document" or ner is not None), space)
        if preset is None and _needs_fast(chosen, pieces):
            chosen, note = systems.resolve(systems.DEFAULT, settings), f"{_NOT_ENGLISH} {note}"
            log.warning(_NOT_ENGLISH)
            _require_graph(kg, chosen)
            graph = read_graph(kg, entities)
        search = Search(*graph, entities is not None, listed, ner, ner_types, min_score, include_known, device)
        job = Job(
            pieces,
            search,
            chosen,
            decisions,
            precision,
            word_vectors,
            tensorboard,
            epochs,
            seed,
            place,
            space,
            work,
            watch,
        )
        outcome = run_on_bags(job) if chosen.reader == "bag" else run_on_documents(job)
        model, facts = outcome.model, sources.cite(outcome.facts)
        with watch.stage("writing"):
            model.save(scratch / "model")
            if not is_given_back:
                write_entities(outcome.entities, scratch / ENTITIES_FOUND)
            shown = {"evaluation": outcome.evaluation, "decisions": decisions, "note": f"{outcome.note} {note}".strip()}
            shown |= {name: outcome.metrics.get(name) for name in ("alignment", "basis", "expected_precision")}
            shown |= {"listed": outcome.listed, "pieces": sources.texts(pieces)}
            _write_facts(scratch, facts, model, listed, corpus=corpus, folder=out, **shown)
        counts = {"supported": len(facts.supported), "suggested": len(facts.suggested), "already_known": facts.known}
        metrics = outcome.evaluation.to_dict() | {"new_facts": counts, **outcome.metrics, "seconds": watch.seconds}
        metrics |= {"precision_cut": outcome.cut} if outcome.cut else {}
        write_json(scratch / "metrics.json", metrics)
    return Run(facts.supported, facts.suggested, model, outcome.evaluation, metrics)


def _needs_fast(preset: Preset, pieces: Shards) -> bool:
    return preset.reader == "document" and preset.transformer is None and not is_english(sample_texts(pieces))


def _require_graph(kg: PathArg | None, preset: Preset) -> None:
    if kg is None and preset.reader == "bag":
        remedy = "Give --kg. Only the preset accurate, on English text, needs none."
        raise InputError("this preset learns to read from a graph's facts, and there is no graph", remedy)


def _write_facts(into: Path, facts: Facts, model: Model, relations: pa.Table | None, **shown: Any) -> None:
    write_json_lines([facts.supported], into / "facts.jsonl")
    write_json_lines([facts.suggested], into / "suggested.jsonl")
    shown |= {name: getattr(model, name) for name in ("tree", "support", "descriptions", "entities", "symmetric")}
    shown["names"] = {relation.id: relation.name for relation in model.reader.relations}
    shown["names"] |= {row["id"]: row["name"] for row in (relations.to_pylist() if relations else ()) if row["name"]}
    write_page(into / "report.html", facts.supported, facts.suggested, known=model.known_triples(), **shown)
