"""The whole job on a small invented world."""

from pathlib import Path
from typing import Any

from tailrex.data.tables import PathArg
from tailrex.demo_data import write_demo_inputs
from tailrex.demo_data.world import load
from tailrex.storage import OutputFolder
from tailrex.workflows.run import Run, run

NOTE = "The demo's graph and text are model-written, about an invented world. Its figures say nothing of accuracy."
_SIZE = 0.25
"""Reading is slow, and this still leaves enough facts for a prior and for held-out documents."""


def demo(out: PathArg = "tailrex-demo", *, force: bool = False) -> Run:
    """Write the demo's graph and corpus into `out/inputs`, and run on them."""
    with OutputFolder(out, ["inputs"], force=force).writing() as (scratch, _):
        written = write_demo_inputs(scratch / "inputs", size=_SIZE, stories=True)
    kg, corpus, entities, relations = (
        Path(out) / path.relative_to(scratch)
        for path in (written.kg, written.corpus, written.entities, written.relations)
    )
    return run(kg, corpus, out, entities=entities, relations=relations, note=NOTE, force=force)


def highlights(result: Run) -> dict[str, dict[str, Any]]:
    """The best fact of each kind that the stories are there to show, by a caption."""
    told = load("stories")
    kinds = {
        "A date": lambda fact: fact["tail_type"] == "time" and "-" in fact["tail"],
        "Across sentences": _crosses_sentences,
        "From its description alone": lambda fact: fact["relation"] == told["described"],
    }
    facts = [fact for fact in result.facts.to_pylist() if fact["evidence"][0]["document"] in told["articles"]]
    return {caption: best for caption, fits in kinds.items() if (best := next(filter(fits, facts), None))}


def _crosses_sentences(fact: dict[str, Any]) -> bool:
    best = fact["evidence"][0]
    (_, start), (end, _) = sorted([best["head_span"], best["tail_span"]])
    return ". " in best["text"][start:end]
