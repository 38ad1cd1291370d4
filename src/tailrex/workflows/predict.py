"""Score a file of marked pairs, or of documents with their mentions, into a file."""

from pathlib import Path
from typing import Any

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.formats.docred import read_docred, write_submission
from tailrex.formats.json_lines import write_json_lines
from tailrex.progress import track
from tailrex.storage import OutputFile
from tailrex.workflows.load import files_of, load_with
from tailrex.workflows.model import TOP_K, Model


def predict(
    model: PathArg | Model,
    data: Any,
    out: PathArg,
    top_k: int = TOP_K,
    device: str = "auto",
    *,
    precision: float | None = None,
    relations: PathArg | None = None,
    format: str = "jsonl",
    encoder: str | None = None,
    force: bool = False,
) -> None:
    """Write what `Model.predict` returns as JSON lines, without holding it all in memory.

    With the `format` docred, `data` is a file of DocRED's documents, and `out` a submission of the facts they state.
    `relations` replaces the list of a model with the pretrained reader.
    """
    if format not in ("jsonl", "docred"):
        raise InputError(f"there is no format {format!r}", "Choose jsonl or docred.")
    if format == "docred" and precision is not None:
        raise InputError("a submission holds every stated fact", "Leave out --precision, or --format.")
    output = OutputFile(out, (data, relations, *files_of(model)), force)
    loaded = load_with(model, device, relations, encoder)
    with output.writing() as scratch:
        if format == "docred":
            _submit(loaded, data, scratch)
        else:
            write_json_lines(loaded.predictions(data, top_k, precision), scratch)


def _submit(model: Model, data: PathArg, out: Path) -> None:
    documents = list(read_docred(data))
    model.require_english([document.text for document in documents])
    found = track(model.reader.read(documents), "reading", len(documents))
    write_submission(zip(documents, found, strict=True), model.reader.relations, out)
