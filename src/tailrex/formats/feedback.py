"""Decisions on facts: the file that the report saves, or a table with a `decision` column."""

from os import PathLike
from typing import Any

import pyarrow as pa

from tailrex.data.tables import NA, TRIPLES, PathArgs
from tailrex.formats import records
from tailrex.formats.cells import unescaped
from tailrex.formats.columns import Layout, read_rows
from tailrex.formats.facts import SENTENCE, Sentence, checked
from tailrex.formats.graph import TRIPLE_COLUMNS
from tailrex.formats.grids import NO_BREAK
from tailrex.formats.rows import Fields
from tailrex.formats.source import Source
from tailrex.progress import log

FEEDBACK = pa.schema(
    [
        *TRIPLES,
        ("accepted", pa.bool_()),
        ("head_name", pa.string()),
        ("tail_name", pa.string()),
        ("evidence", pa.list_(SENTENCE)),
    ]
)

_COLUMNS = Layout(
    TRIPLE_COLUMNS.names
    | {
        "decision": "decision accepted accept verdict",
        "head_name": "headname",
        "tail_name": "tailname",
        "evidence": "evidence",
    },
    required=(*TRIPLES.names, "decision"),
    raw=("evidence",),
)
_ACCEPTED = dict.fromkeys(("accept", "accepted", "yes", "y", "true", "1", "1.0"), True)
_ACCEPTED |= dict.fromkeys(("reject", "rejected", "no", "n", "false", "0", "0.0"), False)


class _Evidence(Fields):
    evidence: tuple[Sentence, ...] = ()


def read_feedback(paths: PathArgs) -> pa.Table:
    """`FEEDBACK`, with the last decision on each triple in all the files. A blank decision is none."""
    decisions: dict[tuple[str, ...], dict[str, Any]] = {}
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        _add_decisions(Source(path), decisions)
    return pa.Table.from_pylist(list(decisions.values()), FEEDBACK)


def _add_decisions(source: Source, decisions: dict[tuple[str, ...], dict[str, Any]]) -> None:
    exact, found = records.is_json(source) or records.is_parquet(source), 0
    for at, (*cells, evidence) in read_rows(source, _COLUMNS):
        texts = cells if exact else [unescaped(cell).replace(NO_BREAK, " ") for cell in cells]
        head, relation, tail, decision, head_name, tail_name = texts
        if (accepted := _ACCEPTED.get(decision.casefold())) is None:
            raise source.error(f"{decision[:40]!r} is not a decision", "Write accept or reject, or leave it blank.", at)
        if relation == NA:
            raise source.error(f"{NA} is no relation to decide on", "Reject the pair's wrong facts instead.", at)
        # A cell of a table holds sentences without their spans.
        given: object = {} if isinstance(evidence, str | None) else {"evidence": evidence}
        sentences = checked(_Evidence, given, source, at).model_dump()["evidence"]
        if earlier := decisions.get((head, relation, tail)):
            source.note("decisions that replace an earlier one on the same fact", at)
            sentences = sentences or earlier["evidence"]
        row = head, relation, tail, accepted, head_name or None, tail_name or None, sentences
        decisions[head, relation, tail] = dict(zip(FEEDBACK.names, row, strict=True))
        found += 1
    source.report()
    if not found:
        log.warning("%s: holds no decision", source.path)
