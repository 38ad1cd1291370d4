from pathlib import Path

import typer

from tailrex.cli.options import Force, OutFolder
from tailrex.cli.run import show


def command(out: OutFolder = Path("tailrex-demo"), force: Force = False) -> None:
    """Do the whole job on a small, model-written graph and corpus. The first run fetches the reader's encoder."""
    from tailrex.workflows.demo import NOTE, demo, highlights

    result = demo(out, force=force)
    show(result, out, highlights(result))
    typer.echo(NOTE)
