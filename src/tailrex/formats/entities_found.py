"""The entities that a run found, as a table that can be edited and given back."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from tailrex.data.tables import ENTITIES
from tailrex.formats.cells import escaped
from tailrex.formats.output import new_stream


def write_entities(tables: Iterable[pa.Table], path: Path) -> None:
    """CSV, from `ENTITIES` with a count of `mentions`."""
    with new_stream(path) as stream:
        stream.write("\ufeff")  # without it, Excel does not read UTF-8
        writer = csv.writer(stream)
        writer.writerow([*ENTITIES.names, "mentions"])
        for row in (row for table in tables for row in table.to_pylist()):
            cells = row["id"], row["name"] or "", _listed(row["aliases"] or []), _listed(row["types"] or [])
            writer.writerow([*map(escaped, cells), row["mentions"]])


def _listed(items: list[str]) -> str:
    """As `split_cell` reads it back."""
    is_plain = not any(sign in item for item in items for sign in "|;,[\n")
    return "|".join(items) if is_plain else json.dumps(items, ensure_ascii=False)
