"""Adapt a reader to a user's facts and text."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from tailrex.data.documents import Document
from tailrex.readers.document.reader import DocumentReader


def adapt(
    reader: DocumentReader,
    documents: Iterable[Document],
    facts: pa.Table,
    *,
    rejected: pa.Table | None = None,
    marked: bool = False,
    epochs: int | None = None,
    seed: int = 0,
) -> tuple[DocumentReader, dict[str, Any]]:
    return reader, {}
