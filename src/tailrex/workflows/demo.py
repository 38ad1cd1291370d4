"""The whole job on a small invented world."""

from pathlib import Path

from tailrex.data.tables import PathArg
from tailrex.demo_data import write_demo_inputs
from tailrex.storage import OutputFolder
from tailrex.workflows.run import Run, run

NOTE = "The demo's graph and text are model-written, about an invented world. Its figures say nothing of accuracy."


def demo(out: PathArg = "tailrex-demo", *, force: bool = False) -> Run:
    """Write the demo's graph and corpus into `out/inputs`, and run on them."""
    with OutputFolder(out, ["inputs"], force=force).writing() as (scratch, _):
        written = write_demo_inputs(scratch / "inputs")
    kg, corpus, entities, relations = (
        Path(out) / path.relative_to(scratch)
        for path in (written.kg, written.corpus, written.entities, written.relations)
    )
    return run(kg, corpus, out, entities=entities, relations=relations, note=NOTE, force=force)
