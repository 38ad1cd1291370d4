from pathlib import Path
from typing import Annotated

import typer

from tailrex.cli.options import (
    Corpus,
    Device,
    Engine,
    Entities,
    Feedback,
    Force,
    IncludeKnown,
    MinScore,
    ModelFolder,
    Ner,
    NerTypes,
    OptionalKg,
    OutFile,
    OwnEncoder,
    Precision,
    RayAddress,
    Relations,
)

Suggested = Annotated[Path | None, typer.Option("--suggested", help="Also write likely facts that no sentence states.")]


def command(
    model: ModelFolder,
    corpus: Corpus,
    out: OutFile,
    kg: OptionalKg = None,
    entities: Entities = None,
    relations: Relations = None,
    suggested: Suggested = None,
    ner: Ner = None,
    ner_types: NerTypes = "",
    min_score: MinScore = None,
    include_known: IncludeKnown = False,
    encoder: OwnEncoder = None,
    device: Device = "auto",
    engine: Engine = "local",
    ray_address: RayAddress = None,
    precision: Precision = None,
    feedback: Feedback = None,
    force: Force = False,
) -> None:
    """Find new facts in raw text with general or a trained model, best first, each with its evidence."""
    arguments = dict(locals())
    from tailrex.urls import locate
    from tailrex.workflows.extract import extract

    facts = extract(**arguments)
    typer.echo(f"{len(facts.supported):,} new facts with evidence: {locate(out)}")
    others = locate(suggested) if suggested else "left out; see --suggested"
    typer.echo(f"{len(facts.suggested):,} more that no sentence states: {others}")
    typer.echo(f"{facts.known:,} left out as already known, or rejected")
