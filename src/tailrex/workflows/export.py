"""Facts in the format of another tool."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from tailrex.data.tables import TRIPLES, PathArg, PathArgs
from tailrex.errors import InputError
from tailrex.formats.fact_rdf import write_rdf
from tailrex.formats.fact_tables import write_csv, write_jsonl, write_parquet
from tailrex.formats.facts import Fact, read_facts
from tailrex.formats.feedback import read_feedback
from tailrex.formats.graphs.rdf import BASE
from tailrex.formats.neo4j import FILES, write_neo4j
from tailrex.formats.source import Source
from tailrex.progress import log
from tailrex.storage import OutputFile, OutputFolder
from tailrex.urls import Url, locate

SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet", ".ttl": "rdf", ".nt": "rdf"}


def export(
    facts: PathArg | pa.Table,
    out: PathArg,
    *,
    format: str | None = None,
    min_score: float = 0.0,
    feedback: PathArgs | None = None,
    accepted_only: bool = False,
    keep_rejected: bool = False,
    base: str = BASE,
    force: bool = False,
) -> int:
    """Write a file of facts, a run's folder or a table as csv, jsonl, parquet, rdf or neo4j, and return their number.

    `feedback` drops the rejected facts, and adds to a run's those that were accepted. With `keep_rejected`, every
    rejected fact is written with its decision. For RDF, ids that are not IRIs get one under `base`. For Neo4j, `out`
    is a folder.
    """
    write = _writer(out, format, base)
    if not 0 <= min_score <= 1:
        raise InputError(f"min_score is {min_score}", "Give a probability, from 0 to 1.")
    if (accepted_only or keep_rejected) and feedback is None:
        option = "--accepted-only" if accepted_only else "--keep-rejected"
        raise InputError(f"{option} needs decisions", "Give --feedback the file that the report saved.")
    suggested = None
    if not isinstance(facts, pa.Table) and (folder := locate(facts)).is_dir():
        facts, suggested = folder / "facts.jsonl", folder / "suggested.jsonl"
    inputs = facts, suggested, feedback
    counts: Counter[str] = Counter()

    def kept(given: Iterator[Fact]) -> Iterator[Fact]:
        for fact in given:
            is_rejected = feedback is not None and fact["decision"] == "reject"
            if is_rejected and not keep_rejected:
                counts["left out as rejected"] += 1
            elif accepted_only and fact["decision"] is None:
                counts["left out as undecided"] += 1
            elif fact["score"] < min_score and not is_rejected:
                counts[f"left out for a score under {min_score}"] += 1
            else:
                counts["written"] += 1
                yield fact

    rows = kept(read_facts(facts) if feedback is None else _reviewed(facts, suggested, feedback, keep_rejected))
    if write is write_neo4j:
        with OutputFolder(out, FILES, inputs, force).writing() as (scratch, _):
            write(rows, scratch)
    else:
        with OutputFile(out, inputs, force).writing() as scratch:
            write(rows, scratch)
    written = counts.pop("written", 0)
    for what, count in counts.items():
        log.info("facts %s: %d", what, count)
    return written


def _writer(out: PathArg, format: str | None, base: str) -> Callable[[Iterator[Fact], Path], None]:
    writers: dict[str, Callable[[Iterator[Fact], Path], None]] = {
        "csv": write_csv,
        "jsonl": write_jsonl,
        "parquet": write_parquet,
        "rdf": partial(write_rdf, base=base),
        "neo4j": write_neo4j,
    }
    suffix = Source(out).suffix
    chosen = format.lower() if format else SUFFIXES.get(suffix)
    if chosen is None:
        remedy = f"End it in {', '.join(SUFFIXES)}, or give --format, such as neo4j for a folder."
        raise InputError("the name gives no format", remedy, file=out)
    if chosen not in writers:
        raise InputError(f"{format!r} is not a format", f"Choose one of: {', '.join(writers)}.")
    if chosen == "parquet" and not locate(out).name.lower().endswith(suffix):
        raise InputError("Parquet has its own compression", "End the name in .parquet.", file=out)
    return writers[chosen]


def _reviewed(
    facts: PathArg | pa.Table, suggested: Path | Url | None, feedback: PathArgs, keep_rejected: bool
) -> Iterator[Fact]:
    """The facts, each with its `decision`. For a run the other accepted ones follow, and any rejected ones to keep."""
    decided = read_feedback(feedback).select(
        [*TRIPLES.names, "accepted", "head_name", "tail_name", "evidence", "stated"]
    )
    rows = {tuple(row[name] for name in TRIPLES.names): row for row in decided.to_pylist()}
    for row in rows.values():
        row["evidence"] = row["evidence"] if row.pop("stated") else []
    decisions = {triple: "accept" if row.pop("accepted") else "reject" for triple, row in rows.items()}
    added = {"accept": suggested is not None, "reject": keep_rejected, None: False}
    unmatched = dict(decisions)
    for given in [facts, *([suggested] if suggested and suggested.exists() else [])]:
        for fact in read_facts(given):
            triple = tuple(fact[name] for name in TRIPLES.names)
            unmatched.pop(triple, None)
            if given is facts or added[decisions.get(triple)]:
                yield fact | {"decision": decisions.get(triple, fact.get("decision"))}
    # A later run need not list them, and they have no score but the decision.
    missing = [
        rows[triple] | {"score": float(decision == "accept"), "decision": decision}
        for triple, decision in unmatched.items()
        if added[decision]
    ]
    if missing:
        log.info("decided facts that are not listed, taken from the decisions: %d", len(missing))
        yield from read_facts(pa.Table.from_pylist(missing))
    if ignored := [triple for triple, decision in unmatched.items() if not added[decision]]:
        log.warning("decisions that match none of the facts: %d, such as %s", len(ignored), ignored[0])
