"""The report: one HTML file that needs nothing else to open."""

import base64
import hashlib
import json
import math
from collections import Counter
from collections.abc import Mapping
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
from tailrex.report import wording
from tailrex.report.outline import outline
from tailrex.report.payload import document_links, fact_columns, with_every_column

MAX_FACTS = 150_000
"""Of each list. The facts files hold them all."""

_SCRIPTS = ("columns.js", "decisions.js", "card.js", "list.js", "controls.js")
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("tailrex.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals |= {"wording": wording, "tail_rows": TAIL_ROWS[0]}
_ENVIRONMENT.filters |= {
    "thousands": "{:,}".format,
    "log10": math.log10,
    "power_of_ten": lambda exponent: 10**exponent,
    "relation_row": wording.relation_row,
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
    entities: pa.Table | None = None,
    known: pa.Table | None = None,
    corpus: PathArg | None = None,
    folder: PathArg | None = None,
    decisions: pa.Table | None = None,
    note: str = "",
    basis: str | None = None,
) -> None:
    """Write the page for two tables of facts, each best first. The page leaves out what it is not given.

    `alignment` is the summary of an alignment, `support` the training rows of each relation, and `known` the triples
    that a fact may contradict. Links into `corpus` start from `folder`, where the page will lie if not at `path`.
    `decisions` are earlier ones, from `read_feedback`. `note` is a line for the top of the page. `basis` says what
    an evaluation rests on that is of a list of facts, and not of labelled pairs.
    """
    lists = {"facts": supported, "suggested": supported[:0] if suggested is None else suggested}
    shown = [with_every_column(table[:MAX_FACTS]) for table in lists.values()]
    facts = pa.concat_tables(shown, promote_options="permissive")
    if left_out := sum(map(len, lists.values())) - len(facts):
        log.warning("the report holds the best %d facts of each list, and leaves out %d", MAX_FACTS, left_out)
    tested = {row.relation: row for row in evaluation.per_relation} if evaluation else {}
    support = support or {name: row.training_rows for name, row in tested.items()}
    # A relation that nobody described has its own name for a description.
    described = {name: text for name, text in (descriptions or {}).items() if text != " ".join(name_parts(name))}
    counts = Counter(facts["relation"].to_pylist())
    data = {
        "supported": min(len(supported), MAX_FACTS),
        "size": len(facts),
        "tailRows": TAIL_ROWS[0],
        "relations": [(name, {"rows": support.get(name), "description": described.get(name)}) for name in counts],
        "links": [] if corpus is None else document_links(facts, corpus, folder or Path(path).parent),
        "decisions": [] if decisions is None else decisions.to_pylist(),
        "columns": fact_columns(facts, entities or ENTITIES.empty_table(), known or TRIPLES.empty_table()),
    }
    script = "\n".join(_ENVIRONMENT.get_template(name).render() for name in _SCRIPTS)
    pieces = _ENVIRONMENT.get_template("page.html").generate(
        totals={name: len(table) for name, table in lists.items()},
        limit=MAX_FACTS,
        counts=counts,
        described=described,
        tested=tested,
        root=outline(tree.paths[1:] if tree else zip({*support, *counts}), support, counts),
        evaluation=evaluation,
        alignment=alignment,
        digest=alignment and digest(alignment),
        note=note,
        basis=basis,
        # Within a script element, only "<" can end the text.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with new_stream(path) as stream:
        stream.writelines(pieces)
