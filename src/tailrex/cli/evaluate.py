import json
from pathlib import Path
from typing import Annotated

import typer

from tailrex.cli import options

Measured = Annotated[str, typer.Argument(metavar="MODEL|FACTS", help="A model, or a file of facts that one listed.")]
Truth = Annotated[Path, typer.Argument(metavar="FILE|GOLD", help="Labelled sentences, or a table of true facts.")]
Known = Annotated[Path | None, typer.Option("--kg", help="With FACTS: known facts, which count on neither side.")]
Corpus = Annotated[
    Path | None, typer.Option("--corpus", help="With FACTS: their text, to tell where each miss was lost.")
]


def command(
    model: Measured,
    data: Truth,
    as_json: options.Json = False,
    protocol: options.Protocol = "default",
    relation_order: options.RelationOrder = None,
    tail_lists: options.TailLists = None,
    relations: options.Relations = None,
    entities: options.Entities = None,
    kg: Known = None,
    corpus: Corpus = None,
    ner: options.Ner = None,
    encoder: options.OwnEncoder = None,
    device: options.Device = "auto",
) -> None:
    """Measure a model on labelled sentences, or a list of facts against a table of true ones."""
    arguments = dict(locals())
    arguments["tail_lists"] = tail_lists or ()
    del arguments["as_json"]
    from tailrex.evaluation.lists import ListEvaluation
    from tailrex.report.terminal import print_evaluation, print_list_evaluation
    from tailrex.workflows.evaluate import evaluate

    evaluation = evaluate(**arguments)
    if as_json:
        typer.echo(json.dumps(evaluation.to_dict(), ensure_ascii=False))
    elif isinstance(evaluation, ListEvaluation):
        print_list_evaluation(evaluation)
    else:
        print_evaluation(evaluation)
