from pathlib import Path
from typing import Annotated

import typer

from tailrex.cli.options import Device, Force, ModelFolder, OptionalCorpus, OutFolder, Relations

Name = Annotated[str, typer.Argument(metavar="NAME", help="The new relation.")]
Description = Annotated[str, typer.Option("--description", help="What it means.")]
Examples = Annotated[Path | None, typer.Option("--examples", help="Sentences with marked pairs that hold it.")]
Facts = Annotated[Path | None, typer.Option("--kg", help="Or a table with its facts, to be found in --corpus.")]


def command(
    model: ModelFolder,
    name: Name,
    out: OutFolder,
    description: Description = "",
    examples: Examples = None,
    relations: Relations = None,
    kg: Facts = None,
    corpus: OptionalCorpus = None,
    device: Device = "auto",
    force: Force = False,
) -> None:
    """Add a relation to a model from a description and a few example pairs, without training."""
    arguments = dict(locals())
    from tailrex.workflows.add_relation import add_relation

    add_relation(**arguments)
    typer.echo(f"Wrote {out}.")
