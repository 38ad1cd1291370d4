"""Find new facts in raw text with a trained model."""

from collections.abc import Collection
from pathlib import PurePath

from tailrex.data.tables import PathArg, PathArgs
from tailrex.errors import InputError
from tailrex.facts.provenance import Provenance
from tailrex.facts.ranking import Facts, require_min_score
from tailrex.facts.selection import select
from tailrex.formats.documents import corpus_files
from tailrex.formats.feedback import read_feedback
from tailrex.formats.graph import read_graph, split_language
from tailrex.formats.json_lines import write_json_lines
from tailrex.formats.relations import read_relations
from tailrex.progress import Stopwatch
from tailrex.shards.workspace import workspace
from tailrex.storage import OutputFile, folder_near
from tailrex.urls import locate
from tailrex.workflows.export import SUFFIXES
from tailrex.workflows.load import files_of, load
from tailrex.workflows.model import Model, Search

_OTHER_FORMATS = {".tsv", ".xlsx", *(suffix for suffix, format in SUFFIXES.items() if format != "jsonl")}


def extract(
    model: PathArg | Model,
    corpus: PathArg,
    out: PathArg | None = None,
    *,
    kg: PathArg | None = None,
    entities: PathArg | None = None,
    relations: PathArg | None = None,
    suggested: PathArg | None = None,
    ner: str | None = None,
    ner_types: str | Collection[str] = (),
    min_score: float | None = None,
    include_known: bool = False,
    encoder: str | None = None,
    device: str = "auto",
    engine: str = "local",
    ray_address: str | None = None,
    precision: float | None = None,
    feedback: PathArgs | None = None,
    force: bool = False,
) -> Facts:
    """Write the facts that the text supports to `out`, and those that only the graph suggests to `suggested`.

    The model remembers its entities and facts. `entities` and `kg` add to them, and `relations` replaces the list of
    the pretrained reader. Further entities come from the spans that the corpus's records carry, or from the tagger
    `ner`: `general`, `spacy:NAME`, or a Hugging Face name or folder. `ner_types` are the tags to take.
    `include_known` also lists the graph's facts that the text states. The tables returned are memory-mapped.
    `precision` shortens the supported list until it reaches that, and `feedback` names facts that were rejected.
    """
    graph_files = [split_language(path)[0] for path in (kg, entities) if path is not None]
    inputs = [*corpus_files(corpus).values(), *graph_files, relations, feedback, *files_of(model)]
    outputs = (
        None if out is None else OutputFile(out, inputs, force),
        None if suggested is None else OutputFile(suggested, [*inputs, out], force),
    )
    for path in filter(None, (out, suggested)):
        if PurePath(locate(path).name).suffix.lower() in _OTHER_FORMATS:
            remedy = "Name it .jsonl, then convert it with `tailrex export`."
            raise InputError("facts are written as JSON lines", remedy, file=path)
    require_min_score(min_score)
    watch, decisions = Stopwatch(), None if feedback is None else read_feedback(feedback)
    with workspace(folder_near(out), engine, ray_address) as space:
        with watch.stage("reading the model and graph"):
            listed = None if relations is None else read_relations(relations)
            loaded = load(model, "auto" if (engine, device) == ("ray", "cuda") else device, encoder)  # workers' GPU
            loaded.require_precision(precision)
            graph = read_graph(kg, entities, values=loaded.preset.finds_values)
        search = Search(*graph, entities is not None, listed, ner, ner_types, min_score, include_known, device)
        loaded, sources = loaded.prepared(search), Provenance(space.folder)
        facts = loaded.search(sources.read(corpus, mentions=True), search, space)
        facts = sources.cite(select(facts, loaded, precision, decisions)[0])
    with watch.stage("writing"):
        for output, rows in zip(outputs, (facts.supported, facts.suggested), strict=True):
            if output is not None:
                with output.writing() as scratch:
                    write_json_lines([rows], scratch)
    return facts
