"""Decisions on facts: the file that the report saves, or a table with a `decision` column."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from operator import itemgetter
from os import PathLike
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.tables import NA, TRIPLES, PathArgs
from tailrex.formats.cells import unescaped
from tailrex.formats.columns import read_rows
from tailrex.formats.facts import SENTENCE, Sentence, checked
from tailrex.formats.graph import DECIDED_COLUMNS, IS_ACCEPTED, is_escaped
from tailrex.formats.grids import NO_BREAK
from tailrex.formats.rows import Fields
from tailrex.formats.source import Source
from tailrex.progress import log

Decision = dict[str, Any]

_SIGNATURES = pa.list_(pa.struct(dict.fromkeys(("decision", "reviewer", "decided_at"), pa.string())))
FEEDBACK = pa.schema(
    [
        *TRIPLES,
        ("accepted", pa.bool_()),
        ("head_name", pa.string()),
        ("tail_name", pa.string()),
        ("evidence", pa.list_(SENTENCE)),
        ("stated", pa.bool_()),  # false where a fact is accepted without its evidence
        ("reviewer", pa.string()),
        ("decided_at", pa.string()),  # ISO 8601 in UTC, so that it sorts as text
        ("corrected_to", pa.struct(TRIPLES)),
        ("overrules", _SIGNATURES),  # the decisions that the reviewer saw, and replaced
        ("rivals", _SIGNATURES),  # those that say the opposite, and that nobody overruled
    ]
)

_NESTED = ("evidence", "corrected_to", "overrules")
_FURTHER = {"stated": "stated", "text_score": "textscore", "reviewer": "reviewer", "decided_at": "decidedat"}
COLUMNS = replace(
    DECIDED_COLUMNS,
    names=DECIDED_COLUMNS.names
    | {"head_name": "headname", "tail_name": "tailname"}
    | _FURTHER
    | {name: name.replace("_", "") for name in _NESTED},
    required=(*TRIPLES.names, "decision"),
    bare=(),
    raw=_NESTED,
    several=(),
    option="--feedback",
)
_STATED = 0.5


class _Triple(Fields):
    head: str
    relation: str
    tail: str


class _Signature(Fields):
    decision: Literal["accept", "reject"]
    reviewer: str | None = None
    decided_at: str | None = None


class _Details(Fields):
    evidence: tuple[Sentence, ...] = ()
    corrected_to: _Triple | None = None
    overrules: tuple[_Signature, ...] = ()


def read_feedback(paths: PathArgs) -> pa.Table:
    """`FEEDBACK`, with the decision that stands on each triple in all the files. A blank decision is none."""
    by_fact = defaultdict(list)
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        for decision in _decisions(Source(path)):
            by_fact[itemgetter(*TRIPLES.names)(decision)].append(decision)
    standing = list(map(_standing, by_fact.values()))
    if replaced := sum(map(len, by_fact.values())) - len(standing):
        log.info("decisions that replace an earlier one on the same fact: %d", replaced)
    if disputed := [fact for fact, decision in zip(by_fact, standing, strict=True) if decision["rivals"]]:
        rule = "The newest stands, or without times the last. Load the files in a report to settle them."
        log.warning("facts that are both accepted and rejected: %d, such as %s. %s", len(disputed), disputed[0], rule)
    return pa.Table.from_pylist(standing, FEEDBACK)


def lessons(feedback: pa.Table) -> pa.Table:
    """The decisions to learn reading from. To accept a fact on other grounds says nothing of its text."""
    return feedback.filter(~pc.field("accepted") | pc.coalesce(pc.field("stated"), pc.scalar(True)))


def _standing(decisions: list[Decision]) -> Decision:
    overruled = {_stamp(each): each for decision in decisions for each in decision["overrules"]}
    left = [decision for decision in decisions if _stamp(decision) not in overruled] or decisions
    if all(decision["decided_at"] for decision in left):
        left.sort(key=itemgetter("decided_at"))
    last = left[-1]
    evidence = next((each["evidence"] for each in (last, *reversed(decisions)) if each["evidence"]), ())
    rivals = [decision for decision in left if decision["accepted"] != last["accepted"]]
    return last | {"evidence": evidence, "overrules": list(overruled.values()), "rivals": rivals}


def _stamp(decision: Decision) -> tuple[str, str | None]:
    """What tells it from other decisions on its fact. A reviewer may take another name later."""
    return decision["decision"], decision["decided_at"] or decision["reviewer"]


def _decisions(source: Source) -> Iterator[Decision]:
    found = False
    for at, cells in read_rows(source, COLUMNS):
        row = dict(zip(COLUMNS.names, cells, strict=True))
        # A cell of a table holds sentences without their spans.
        nested = {name: value for name in _NESTED if not isinstance(value := row.pop(name), str | None)}
        if is_escaped(source):
            row = {name: unescaped(cell).replace(NO_BREAK, " ") for name, cell in row.items()}
        if (accepted := IS_ACCEPTED.get(row["decision"].casefold())) is None:
            cause = f"{row['decision'][:40]!r} is not a decision"
            raise source.error(cause, "Write accept or reject, or leave it blank.", at)
        if row["relation"] == NA:
            raise source.error(f"{NA} is no relation to decide on", "Reject the pair's wrong facts instead.", at)
        details = checked(_Details, nested, source, at).model_dump()
        yield {
            **{name: cell or None for name, cell in row.items()},
            **details,
            "accepted": accepted,
            "decision": "accept" if accepted else "reject",
            "stated": _is_stated(row, details["evidence"], source, at),
            "decided_at": _in_utc(row["decided_at"], source, at),
        }
        found = True
    source.report()
    if not found:
        log.warning("%s: holds no decision", source.path)


def _is_stated(row: dict[str, str], evidence: Iterable[dict[str, Any]], source: Source, at: int) -> bool:
    """Where the reviewer did not say, it is as the model had it."""
    if not (cell := row["stated"]):
        scores = [sentence["score"] for sentence in evidence]
        with suppress(ValueError):  # a blank, or whatever a sheet has made of it
            scores.insert(0, float(row["text_score"].replace(",", ".")))
        return not next((score < _STATED for score in scores if score is not None), False)
    if cell.casefold() not in IS_ACCEPTED:
        raise source.error(f"stated is {cell[:40]!r}", "Write yes or no, or leave it blank.", at)
    return IS_ACCEPTED[cell.casefold()]


def _in_utc(cell: str, source: Source, at: int) -> str | None:
    try:
        time = datetime.fromisoformat(cell)
        time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        source.note("decisions taken as undated, since decided_at is not ISO 8601", at, bool(cell))
        return None
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
