"""Text output, compressed as its name says."""

import bz2
import gzip
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from tailrex.data.tables import PathArg
from tailrex.storage import new_file
from tailrex.urls import locate

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def new_stream(path: PathArg) -> Iterator[TextIO]:
    """A UTF-8 stream that becomes `path` when the block ends without an error."""
    opener = _OPENERS.get(Path(locate(path).name).suffix.lower(), open)
    with new_file(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as stream:
        yield stream
