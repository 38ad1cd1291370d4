"""Decisions on facts: the file that the report saves, or a table with a `decision` column."""

from dataclasses import replace
from os import PathLike
from typing import Any

import pyarrow as pa

from tailrex.data.tables import NA, TRIPLES, PathArgs
from tailrex.formats.cells import unescaped
from tailrex.formats.columns import read_rows
from tailrex.formats.facts import SENTENCE, Sentence, checked
from tailrex.formats.graph import DECIDED_COLUMNS, IS_ACCEPTED, is_escaped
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

_COLUMNS = replace(
    DECIDED_COLUMNS,
    names=DECIDED_COLUMNS.names | {"evidence": "evidence"},
    required=(*TRIPLES.names, "decision"),
    bare=(),
    raw=("evidence",),
    several=(),
    option="--feedback",
)


class _Evidence(Fields):
    evidence: tuple[Sentence, ...] = ()


def read_feedback(paths: PathArgs) -> pa.Table:
    """`FEEDBACK`, with the last decision on each triple in all the files. A blank decision is none."""
    decisions: dict[tuple[str, ...], dict[str, Any]] = {}
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        _add_decisions(Source(path), decisions)
    return pa.Table.from_pylist(list(decisions.values()), FEEDBACK)


def _add_decisions(source: Source, decisions: dict[tuple[str, ...], dict[str, Any]]) -> None:
    found = 0
    for at, (*cells, evidence) in read_rows(source, _COLUMNS):
        texts = [unescaped(cell).replace(NO_BREAK, " ") for cell in cells] if is_escaped(source) else cells
        head, relation, tail, decision, head_name, tail_name = texts
        if (accepted := IS_ACCEPTED.get(decision.casefold())) is None:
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
