from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from tailrex.cli import options

if TYPE_CHECKING:
    from tailrex.workflows.run import Run


def command(
    corpus: options.Corpus,
    out: options.OutFolder,
    kg: options.OptionalKg = None,
    entities: options.Entities = None,
    relations: options.Relations = None,
    ner: options.Ner = None,
    ner_types: options.NerTypes = "",
    word_vectors: options.WordVectors = None,
    preset: options.RunPreset = None,
    encoder: options.Encoder = None,
    settings: options.Settings = None,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    engine: options.Engine = "local",
    ray_address: options.RayAddress = None,
    min_score: options.MinScore = None,
    precision: options.Precision = None,
    include_known: options.IncludeKnown = False,
    feedback: options.Feedback = None,
    tensorboard: options.TensorBoard = None,
    force: options.Force = False,
) -> None:
    """Find new facts in raw text, after learning from your knowledge graph if you have one."""
    arguments = dict(locals())
    arguments["settings"] = options.parse_settings(settings)
    from tailrex.workflows.run import run

    show(run(**arguments), out)


def show(result: "Run", folder: Path, captioned: Mapping[str, dict[str, Any]] | None = None) -> None:
    """The best five facts, any `captioned` ones, and where the rest are."""
    from tailrex.urls import locate

    out, names = locate(folder), {relation.id: relation.name for relation in result.model.reader.relations}
    for caption, fact in [*(("", fact) for fact in result.facts[:5].to_pylist()), *(captioned or {}).items()]:
        if caption:
            typer.echo(f"{caption}:")
        relation = names[fact["relation"]] or fact["relation"]
        typer.echo(f"{fact['score']:.2f}  {fact['head_name']}  [{relation}]  {fact['tail_name']}")
        typer.echo(f"      {' '.join(fact['evidence'][0]['text'].split())}")
    typer.echo(f"{len(result.facts):,} new facts with evidence: {out / 'facts.jsonl'}")
    typer.echo(f"{len(result.suggested):,} more that no sentence states: {out / 'suggested.jsonl'}")
    typer.echo(f"Open {out / 'report.html'} to look through them.")
