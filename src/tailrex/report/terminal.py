"""An evaluation as tables on standard output."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from tailrex.evaluation.lists import ListEvaluation
from tailrex.evaluation.results import Evaluation
from tailrex.report import wording


def print_evaluation(evaluation: Evaluation, *, per_relation: bool = True) -> None:
    """Print the per-relation table first, so that the summary stays on the screen."""
    console = Console(markup=False, emoji=False, highlight=False)
    tested = [wording.relation_row(row) for row in evaluation.per_relation if row.facts]
    if per_relation and tested:
        console.print(_table("Relations with test facts (%)", wording.RELATION_COLUMNS, tested))
    title = f"All relations, {evaluation.protocol} protocol"
    console.print(_table(title, ("Metric", "%", "Based on"), wording.overall_rows(evaluation)))
    if any(tail.facts for tail in evaluation.tails):
        header, *rows = wording.tail_rows(evaluation)
        console.print(_table("Rare relations (%, with 95% intervals)", header, rows))
    for line in wording.caveats(evaluation):
        console.print(line)


def print_list_evaluation(evaluation: ListEvaluation) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    rows = [
        (name, f"{row.gold:,}", f"{row.listed:,}", *map(wording.percent, (row.precision, row.recall, row.f1)))
        for name, row in (*evaluation.per_relation.items(), ("All relations", evaluation))
    ]
    console.print(_table("Facts (%)", ("Relation", "True", "Listed", "Precision", "Recall", "F1"), rows))
    misses = [(stage.replace("_", " ").capitalize(), f"{count:,}") for stage, count in evaluation.misses.items()]
    console.print(_table("True facts that were missed", ("Stage", "Facts"), misses))
    if evaluation.misses["undetermined"]:
        console.print("Give --corpus to learn where the undetermined ones were lost.")


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1))
    table.add_column(header[0], overflow="fold")
    for name in header[1:]:
        table.add_column(name, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    return table
