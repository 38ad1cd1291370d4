"""A results table, with the mean and spread of each system's runs, as Markdown, CSV and LaTeX."""

import csv
import io
import re
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.formats.cells import escaped
from tailrex.report.wording import percent
from tailrex.storage import new_file

Results = Mapping[str, Sequence[Mapping[str, float | None]]]
"""For each system, the metrics of each of its runs, as `Evaluation.to_dict` gives them."""

METRICS = {
    "auc": "AUC",
    "f1": "F1",
    "map": "mAP",
    "tail_map": "Tail mAP",
    "tail_hits@1": "Tail Hits@1",
    "tail_hits@10": "Tail Hits@10",
}

_LATEX = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def write_table(path: PathArg, results: Results, metrics: Mapping[str, str] = METRICS) -> None:
    """Write the table in the format that the suffix names. `metrics` maps each key of a run to its heading."""
    formats = {".md": to_markdown, ".csv": to_csv, ".tex": to_latex}
    suffix = Path(path).suffix
    if suffix not in formats:
        raise InputError("the name gives no table format", f"End it in {', '.join(formats)}.", file=path)
    with new_file(path) as scratch:
        scratch.write_text(formats[suffix](results, metrics), "utf-8", newline="")


def mean_and_spread(values: Sequence[float | None]) -> tuple[float | None, float | None]:
    """The mean and the sample standard deviation of the defined values, each None where there are too few."""
    defined = [value for value in values if value is not None]
    return statistics.fmean(defined) if defined else None, statistics.stdev(defined) if len(defined) > 1 else None


def to_markdown(results: Results, metrics: Mapping[str, str] = METRICS) -> str:
    header, *rows = [
        [re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", cell) for cell in row] for row in _cells(results, metrics)
    ]
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_latex(results: Results, metrics: Mapping[str, str] = METRICS) -> str:
    """A `tabular` that needs no package."""
    header, *rows = [" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in _cells(results, metrics)]
    opening = r"\begin{tabular}{l" + "r" * (len(metrics) + 1) + "}"
    return "\n".join([opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def to_csv(results: Results, metrics: Mapping[str, str] = METRICS) -> str:
    """Means and spreads get columns of their own, so that they stay numbers."""
    text = io.StringIO()
    writer = csv.writer(text)
    headings = [escaped(heading + suffix) for heading in metrics.values() for suffix in ("", " SD")]
    writer.writerow(["System", "Runs", *headings])
    for system, runs in results.items():
        figures = [figure for key in metrics for figure in mean_and_spread([run.get(key) for run in runs])]
        writer.writerow([escaped(system), len(runs), *("" if x is None else f"{100 * x:.2f}" for x in figures)])
    return text.getvalue()


def _cells(results: Results, metrics: Mapping[str, str]) -> list[list[str]]:
    rows = [["System", "Runs", *metrics.values()]]
    for system, runs in results.items():
        figures = [mean_and_spread([run.get(key) for run in runs]) for key in metrics]
        cells = [percent(mean) + ("" if spread is None else f" ± {percent(spread)}") for mean, spread in figures]
        rows.append([" ".join(system.split()), str(len(runs)), *cells])
    return rows
