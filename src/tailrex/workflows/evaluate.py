"""Measure a model on labelled pairs, or a list of facts against the true ones."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.evaluation.lists import ListEvaluation
from tailrex.evaluation.results import TAIL_ROWS
from tailrex.evaluation.summary import PROTOCOLS, Evaluation
from tailrex.formats.relations import read_relations
from tailrex.urls import locate
from tailrex.workflows.evaluate_list import evaluate_list
from tailrex.workflows.hub import is_general
from tailrex.workflows.load import load_with
from tailrex.workflows.model import Model


def evaluate(
    model: PathArg | Model | pa.Table,
    data: Any,
    protocol: str = "default",
    relation_order: PathArg | None = None,
    tail_lists: Sequence[PathArg] = (),
    device: str = "auto",
    *,
    relations: PathArg | None = None,
    encoder: str | None = None,
    **of_list: Any,
) -> Evaluation | ListEvaluation:
    """`relation_order` is a benchmark's relation map, and `tail_lists` are its lists for under 100 and 200 rows.

    With a file or a table of facts in place of `model`, `data` is a table of true facts. `of_list` are then the
    options `entities`, `kg`, `corpus` and `ner` of `evaluate_list`.
    """
    options = protocol_options(protocol, relation_order, tail_lists)
    if isinstance(model, pa.Table) or (
        not isinstance(model, Model) and not is_general(model) and locate(model).is_file()
    ):
        return evaluate_list(model, data, relations=relations, device=device, **of_list)
    if given := [name for name, value in of_list.items() if value is not None]:
        raise InputError(f"--{given[0]} serves only to measure a file of facts", "Leave it out, or give that file.")
    return load_with(model, device, relations, encoder).evaluate(data, **options)


def protocol_options(protocol: str, relation_order: PathArg | None, tail_lists: Sequence[PathArg]) -> dict[str, Any]:
    if protocol not in PROTOCOLS:
        raise InputError(f"there is no protocol {protocol!r}", f"Choose {' or '.join(PROTOCOLS)}.")
    if len(tail_lists) > len(TAIL_ROWS):
        raise InputError("there are too many tail lists", "Give the one for under 100 rows, then the one for 200.")
    return {
        "protocol": protocol,
        "relation_order": None if relation_order is None else read_relations(relation_order)["id"].to_pylist(),
        "tail_lists": {
            rows: read_relations(path)["id"].to_pylist() for rows, path in zip(TAIL_ROWS, tail_lists, strict=False)
        },
    }
