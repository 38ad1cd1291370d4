"""Find new facts in raw text with a trained model."""

from collections.abc import Collection
from functools import partial
from pathlib import PurePath

import pyarrow as pa

from tailrex.corpus.discovery import log_limits, mark_new, new_entities
from tailrex.corpus.ner import load_tagger
from tailrex.corpus.scan import scan_corpus
from tailrex.corpus.tags import Tags
from tailrex.data.entities import extended_entities
from tailrex.data.tables import PathArg, PathArgs
from tailrex.errors import InputError
from tailrex.facts.precision import require_precision
from tailrex.facts.ranking import MIN_SCORE, Facts
from tailrex.facts.selection import select
from tailrex.formats.documents import corpus_files, read_documents
from tailrex.formats.feedback import read_feedback
from tailrex.formats.graph import read_graph, split_language
from tailrex.formats.json_lines import write_json_lines
from tailrex.progress import Stopwatch
from tailrex.shards.workspace import workspace
from tailrex.storage import OutputFile, folder_near
from tailrex.urls import locate
from tailrex.workflows.export import SUFFIXES
from tailrex.workflows.load import files_of, load
from tailrex.workflows.model import Model
from tailrex.workflows.partitions import find_facts

_OTHER_FORMATS = {".tsv", ".xlsx", *(suffix for suffix, format in SUFFIXES.items() if format != "jsonl")}


def extract(
    model: PathArg | Model,
    corpus: PathArg,
    out: PathArg | None = None,
    *,
    kg: PathArg | None = None,
    entities: PathArg | None = None,
    suggested: PathArg | None = None,
    ner: str | None = None,
    ner_types: str | Collection[str] = (),
    min_score: float = MIN_SCORE,
    device: str = "auto",
    engine: str = "local",
    ray_address: str | None = None,
    precision: float | None = None,
    feedback: PathArgs | None = None,
    force: bool = False,
) -> Facts:
    """Write the facts that the text supports to `out`, and those that only the graph suggests to `suggested`.

    The model remembers its entities and facts. `entities` and `kg` add to them. Further entities come from the spans
    that the corpus's records carry, or from the tagger `ner`: `spacy:NAME`, or a Hugging Face name or folder.
    `ner_types` are the tags to take; by default, all but dates and numbers. The tables returned are memory-mapped.
    `precision` shortens the supported list until it reaches that, and `feedback` names facts that were rejected.
    """
    graph_files = [split_language(path)[0] for path in (kg, entities) if path is not None]
    inputs = [*corpus_files(corpus).values(), *graph_files, feedback, *files_of(model)]
    outputs = (
        None if out is None else OutputFile(out, inputs, force),
        None if suggested is None else OutputFile(suggested, [*inputs, out], force),
    )
    for path in filter(None, (out, suggested)):
        if PurePath(locate(path).name).suffix.lower() in _OTHER_FORMATS:
            remedy = "Name it .jsonl, then convert it with `tailrex export`."
            raise InputError("facts are written as JSON lines", remedy, file=path)
    watch, decisions = Stopwatch(), None if feedback is None else read_feedback(feedback)
    with workspace(folder_near(out), engine, ray_address) as space:
        with watch.stage("reading the model and graph"):
            loaded = load(model, "auto" if (engine, device) == ("ray", "cuda") else device)  # only workers need a GPU
            require_precision(precision, loaded.knowledge)
            triples, given = read_graph(kg, entities)
            table = extended_entities(loaded.knowledge.entities, given)
            known = pa.concat_tables([triples, loaded.knowledge.known_triples()])
        tags = Tags(table, None if ner is None else load_tagger(str(ner), str(loaded.device)), ner_types)
        documents = read_documents(corpus, mentions=True)
        scan = scan_corpus(documents, table, known, space=space, tags=tags, sample_bytes=0)
        log_limits(scan, tags)
        marked = partial(mark_new, new=new_entities(scan, tags))
        with watch.stage("scoring"):
            facts = find_facts(loaded, scan, known, space, min_score, device, marked)
            facts, _ = select(facts, loaded.knowledge, precision, decisions)
    with watch.stage("writing"):
        for output, rows in zip(outputs, (facts.supported, facts.suggested), strict=True):
            if output is not None:
                with output.writing() as scratch:
                    write_json_lines([rows], scratch)
    return facts
