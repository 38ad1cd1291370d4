"""The report: one HTML file that needs nothing else to open."""

import base64
import hashlib
import json
import math
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa

from tailrex.corpus.summary import digest
from tailrex.data.tables import ENTITIES, TRIPLES, PathArg
from tailrex.data.tree import RelationTree, name_parts
from tailrex.evaluation.results import TAIL_ROWS, Evaluation
from tailrex.formats.output import new_stream
from tailrex.progress import log
from tailrex.report import TEMPLATES, wording
from tailrex.report.names import in_words, relation_names
from tailrex.report.outline import outline
from tailrex.report.payload import (
    DECISION_FILES,
    KNOWN_EACH,
    document_links,
    fact_columns,
    graph_columns,
    with_every_column,
)
from tailrex.report.surroundings import BLOCK, Piece, surroundings
from tailrex.report.verdict import verdict

MAX_FACTS = 150_000
"""Of each list. The facts files hold them all."""

_SCRIPTS = (
    *("shared/elements", "shared/graph", "columns", "decisions", "files", "quotation", "explanation", "card"),
    *("entities", "filters", "list", "place", "conflicts", "correction", "actions", "controls"),
)
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals |= {"wording": wording, "tail_rows": TAIL_ROWS[0], "known_each": KNOWN_EACH}
_ENVIRONMENT.filters |= {
    "thousands": "{:,}".format,
    "log10": math.log10,
    "power_of_ten": lambda exponent: 10**exponent,
    "in_words": in_words,
}


def write_page(
    path: PathArg,
    supported: pa.Table,
    suggested: pa.Table | None = None,
    *,
    evaluation: Evaluation | None = None,
    alignment: dict[str, Any] | None = None,
    tree: RelationTree | None = None,
    support: Mapping[str, int] | None = None,
    descriptions: Mapping[str, str] | None = None,
    names: Mapping[str, str] | None = None,
    symmetric: Collection[str] = (),
    pieces: Iterable[Piece] | None = None,
    entities: pa.Table | None = None,
    known: pa.Table | None = None,
    corpus: PathArg | None = None,
    folder: PathArg | None = None,
    decisions: pa.Table | None = None,
    note: str = "",
    basis: str | None = None,
    listed: Evaluation | None = None,
    expected_precision: Mapping[str, Any] | None = None,
) -> None:
    """Write the page for two tables of facts, each best first. The page leaves out what it is not given.

    `alignment` is the summary of an alignment, `support` the training rows of each relation, and `known` the triples
    that a fact may contradict. `descriptions`, `names` and `symmetric` are of relations. `pieces` are the corpus's
    text. Links into `corpus` start from `folder`, where the page will lie if not at `path`.
    `decisions` are earlier ones, from `read_feedback`. `note` is a line for the top of the page. `basis` says what
    an evaluation rests on that is of a list of facts, and not of labelled pairs. If it is of pairs, `listed` is
    that of the facts listed among them. `expected_precision` is as in `metrics.json`.
    """
    lists = {"facts": supported, "suggested": supported[:0] if suggested is None else suggested}
    shown = [with_every_column(table[:MAX_FACTS]) for table in lists.values()]
    facts = pa.concat_tables(shown, promote_options="permissive")
    if left_out := sum(map(len, lists.values())) - len(facts):
        log.warning("the report holds the best %d facts of each list, and leaves out %d", MAX_FACTS, left_out)
    tested = {row.relation: row for row in evaluation.per_relation} if evaluation else {}
    support = support or {name: row.training_rows for name, row in tested.items()}
    entities, known = entities or ENTITIES.empty_table(), known or TRIPLES.empty_table()
    counts = {row["values"]: row["counts"] for row in supported["relation"].value_counts().to_pylist()}
    listed = evaluation if basis else listed
    offered = {*counts, *facts["relation"].unique().to_pylist(), *support, *tested, *(descriptions or ())}
    offered |= {path[-1] for path in tree.paths[1:]} if tree else set()
    relations = _relations(offered, known, decisions, names or {}, descriptions or {})
    for id, relation in relations.items():
        relation |= {"rows": support.get(id), "symmetric": id in symmetric}
    data = {
        "supported": min(len(supported), MAX_FACTS),
        "size": len(facts),
        "tailRows": TAIL_ROWS[0],
        "relations": list(relations.items()),
        "links": [] if corpus is None else document_links(facts, corpus, folder or Path(path).parent),
        "block": BLOCK,
        "surroundings": [] if pieces is None else surroundings(facts, pieces),
        "decisions": [] if decisions is None else decisions.to_pylist(),
        "files": DECISION_FILES,
        "columns": fact_columns(facts, entities, known),
        **graph_columns(facts, entities, known),
    }
    script = "\n".join((TEMPLATES / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    parts = _ENVIRONMENT.get_template("page.html").generate(
        totals={name: len(table) for name, table in lists.items()},
        limit=MAX_FACTS,
        counts=counts,
        relations=relations,
        root=outline(tree.paths[1:] if tree else zip({*support, *counts}), support, counts),
        evaluation=evaluation,
        alignment=alignment,
        digest=alignment and digest(alignment),
        note=note,
        basis=basis,
        listed=listed,
        verdict=verdict(counts, relations, len(known), listed, expected_precision, alignment),
        # Within a script element, only "<" can end the text.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with new_stream(path) as stream:
        stream.writelines(parts)


def _relations(
    offered: set[str], known: pa.Table, decisions: pa.Table | None, names: Mapping[str, str], texts: Mapping[str, str]
) -> dict[str, dict[str, Any]]:
    """How each relation is shown. A description that only repeats the id or the name says nothing."""
    others = (table["relation"].unique().to_pylist() for table in (known, decisions) if table)
    described = {
        id: text.removeprefix(names.get(id, "")).lstrip(": ") if text != " ".join(name_parts(id)) else ""
        for id, text in texts.items()
    }
    called = relation_names(sorted(offered.union(*others)), names, described)
    return {id: {"name": name, "description": described.get(id) or None} for id, name in called.items()}
