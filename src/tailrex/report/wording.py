"""An evaluation in words, shared by the terminal and the page."""

from collections.abc import Sequence

from tailrex.evaluation.results import Estimate, Evaluation, RelationResult

RELATION_COLUMNS = ("Relation", "Train rows", "Facts", "AP", "Precision", "Recall", "F1")
LIST_COLUMNS = ("Listed facts that the graph confirms", "Known facts that were listed")
FEWEST_FOR_SHARE = 10
"""With fewer facts behind it, a percentage says more than is known."""


def percent(fraction: float | None) -> str:
    return "n/a" if fraction is None else f"{100 * fraction:.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def overall_rows(evaluation: Evaluation) -> list[tuple[str, str, str]]:
    """The name of each figure, its value in percent, and what stands behind it."""
    facts = counted(evaluation.facts, "fact")
    tested = counted(sum(row.facts > 0 for row in evaluation.per_relation), "relation")
    papers = evaluation.protocol == "papers"
    cut = facts if evaluation.threshold is None else f"{facts}, at score {evaluation.threshold:.3g}"
    rows = [
        ("AUC", evaluation.auc, f"{facts}, {counted(evaluation.pairs, 'pair')}"),
        *[("Average precision", evaluation.average_precision, facts)] * papers,
        ("Best F1", evaluation.f1, cut),
        ("Precision", evaluation.precision, cut),
        ("Recall", evaluation.recall, cut),
        ("Macro F1", evaluation.macro_f1, counted(len(evaluation.per_relation), "relation") if papers else tested),
        ("mAP", evaluation.map, tested),
        *((f"P@{n}", value, f"top {n:,}") for n, value in evaluation.precision_at.items() if value is not None),
    ]
    return [(name, percent(value), behind) for name, value, behind in rows]


def tail_rows(evaluation: Evaluation) -> list[list[str]]:
    """A header, then each tail figure with its interval, in one column for each tail."""
    tails = evaluation.tails
    rows = [
        ["Training rows", *(f"under {tail.under}" for tail in tails)],
        ["Relations", *(f"{tail.relations:,}" for tail in tails)],
        ["Facts", *(f"{tail.facts:,}" for tail in tails)],
        ["mAP", *(_with_interval(tail.map) for tail in tails)],
    ]
    if any(tail.hits_facts != tail.facts for tail in tails):
        rows.append(["Facts for Hits@K", *(f"{tail.hits_facts:,}" for tail in tails)])
    return rows + [[f"Hits@{k}", *(_with_interval(tail.hits[k]) for tail in tails)] for k in tails[0].hits]


def relation_row(row: RelationResult) -> list[str]:
    """The cells under `RELATION_COLUMNS`."""
    figures = (row.average_precision, row.precision, row.recall, row.f1)
    return [row.relation, f"{row.training_rows:,}", f"{row.facts:,}", *map(percent, figures)]


def listed_counts(rows: Sequence[RelationResult]) -> tuple[int, int, int]:
    """The facts that were listed, those of them that are true, and all the true ones."""
    right = sum(round((row.precision or 0) * row.predicted) for row in rows)
    return sum(row.predicted for row in rows), right, sum(row.facts for row in rows)


def list_row(name: str, rows: Sequence[RelationResult]) -> list[str]:
    """A name, and the cells under `LIST_COLUMNS`."""
    listed, right, true = listed_counts(rows)
    return [name, _part(right, listed), _part(right, true)]


def _part(part: int, whole: int) -> str:
    share = f" ({part / whole:.0%})" if whole >= FEWEST_FOR_SHARE else ""
    return f"{part:,} of {whole:,}{share}" if whole else ""


def caveats(evaluation: Evaluation) -> list[str]:
    """What a reader must know before trusting the figures."""
    lines = []
    if not evaluation.facts:
        lines.append("The test set holds no fact, so the metrics are undefined.")
    if evaluation.unknown_facts:
        fate = "left out if not on the relation list" if evaluation.protocol == "papers" else "counted as missed"
        lines.append(f"The model lacks the relation of {counted(evaluation.unknown_facts, 'test fact')}: {fate}.")
    if evaluation.shared_pairs:
        lines.append(f"Training also held {counted(evaluation.shared_pairs, 'test pair')}, which inflates the figures.")
    elif evaluation.shared_pairs == 0:
        lines.append("Training and test share no pair.")
    return lines


def _with_interval(estimate: Estimate) -> str:
    interval = "" if estimate.low is None else f" ({percent(estimate.low)} to {percent(estimate.high)})"
    return percent(estimate.value) + interval
