"""Labelled sentences from one format to another."""

from pathlib import Path
from typing import Any

from tailrex.data.tables import INSTANCES, PathArg
from tailrex.errors import InputError
from tailrex.formats.labelled import read_labelled, write_instances
from tailrex.progress import log
from tailrex.storage import OutputFile

_NOT_WRITTEN = {".csv", ".tsv", ".xlsx", ".xls"}


def convert(file: Any, out: PathArg, *, force: bool = False) -> int:
    """Write a labelled file or data frame as Parquet if `out` ends in .parquet, and otherwise as OpenNRE JSON lines.

    Rows without a label stay so. Returns the number of rows written.
    """
    if _NOT_WRITTEN & {suffix.lower() for suffix in Path(out).suffixes[-1:]}:
        raise InputError("convert does not write this format", "End the name in .jsonl or .parquet.", file=out)
    output = OutputFile(out, [file], force)
    labelled = read_labelled(file)
    labelled.require_aligned()
    with output.writing() as scratch:
        write_instances(labelled.table.select(INSTANCES.names), scratch)
    log.info("%s: wrote %d rows, read as %s", output.path, len(labelled.table), labelled.format)
    return len(labelled.table)
