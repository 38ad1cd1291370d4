from pathlib import Path
from typing import Annotated

import typer

from tailrex.cli.options import Feedback, Force

Facts = Annotated[Path, typer.Argument(metavar="FACTS", help="A file of facts, or the folder of a run.")]
Out = Annotated[Path, typer.Option("--out", help="A .csv, .jsonl, .parquet, .ttl or .nt file, or a folder for neo4j.")]
Format = Annotated[str | None, typer.Option("--format", help="csv, jsonl, parquet, rdf or neo4j. Else by the suffix.")]
MinScore = Annotated[float, typer.Option("--min-score", min=0, max=1, help="The lowest score of a written fact.")]
AcceptedOnly = Annotated[bool, typer.Option("--accepted-only", help="With --feedback, drop undecided facts too.")]
KeepRejected = Annotated[bool, typer.Option("--keep-rejected", help="With --feedback, write rejected facts as such.")]
Base = Annotated[str, typer.Option("--base", metavar="IRI", help="For RDF: what goes before an id that is no IRI.")]


def command(
    facts: Facts,
    out: Out,
    format: Format = None,
    min_score: MinScore = 0.0,
    feedback: Feedback = None,
    accepted_only: AcceptedOnly = False,
    keep_rejected: KeepRejected = False,
    base: Base = "urn:tailrex:",
    force: Force = False,
) -> None:
    """Write facts as CSV, JSON lines, Parquet, RDF or Neo4j's import files."""
    arguments = dict(locals())
    from tailrex.urls import locate
    from tailrex.workflows.export import export

    typer.echo(f"{export(**arguments):,} facts: {locate(out)}")
