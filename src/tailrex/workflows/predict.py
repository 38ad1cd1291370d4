"""Score a file of marked pairs into a file."""

from typing import Any

from tailrex.data.tables import PathArg
from tailrex.facts.predictions import predictions
from tailrex.formats.json_lines import write_json_lines
from tailrex.storage import OutputFile
from tailrex.workflows.load import files_of, load
from tailrex.workflows.model import TOP_K, Model


def predict(
    model: PathArg | Model,
    data: Any,
    out: PathArg,
    top_k: int = TOP_K,
    device: str = "auto",
    *,
    precision: float | None = None,
    force: bool = False,
) -> None:
    """Write what `Model.predict` returns as JSON lines, without holding it all in memory."""
    output = OutputFile(out, (data, *files_of(model)), force)
    loaded = load(model, device)
    with output.writing() as scratch:
        write_json_lines(predictions(loaded.network, loaded.dataset(data), top_k, precision), scratch)
