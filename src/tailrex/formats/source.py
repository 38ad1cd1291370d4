"""An input file: its bytes and lines, places in it, and a count of what its reader left out."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.extras import library
from tailrex.progress import log
from tailrex.urls import locate, split_columns

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 64 << 20
MAX_FILE_BYTES = 2 << 30
"""After decompression, for a file that is held in memory. Corpora and word vectors are streamed."""

_OPENERS: dict[bytes | tuple[bytes, ...], Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    tuple(b"BZh%d%s" % (level, block) for level in range(1, 10) for block in (b"1AY&", b"\x17rE8")): bz2.open,
}
_COMPRESSED = (".gz", ".bz2", ".xz")


class Source:
    """One reading of one file. Places are line numbers, or record numbers once `unit` says so."""

    def __init__(self, path: PathArg, *, streamed: bool = False) -> None:
        path, self.chosen = split_columns(path)
        """The header that the user chose for each column, after the path."""
        self.path = locate(path)
        self.columns: dict[str, str] = {}
        """The header that was taken for each column."""
        self._said: set[str] = set()
        self.streamed = streamed
        self.unit = "line"
        self.records = 0
        self.assumed_order = False
        """Whether its columns were taken by position, for want of a header."""
        self.notes: dict[str, tuple[int, int]] = {}
        """For each thing noted, its count and its first place."""

    @property
    def suffix(self) -> str:
        """The suffix under any compression, in lower case."""
        name = Path(self.path.name.lower())
        return Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix

    @cached_property
    def start(self) -> bytes:
        """The first bytes, without a byte-order mark or leading space."""
        with self.open() as stream:
            return stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf").lstrip()

    def part(self, path: PathArg) -> "Source":
        """One of the files of a folder. They share the user's choice of columns, and name the same columns once."""
        part = Source(path, streamed=self.streamed)
        part.chosen, part._said = self.chosen, self._said
        return part

    def took(self, columns: dict[str, str]) -> None:
        self.columns = columns
        said = ", ".join(name if name == header else f"{name}={header[:40]!r}" for name, header in columns.items())
        if said not in self._said and self.path.is_file():
            self._said.add(said)
            log.info("%s: took the columns %s", self.path, said)

    def error(self, cause: str, remedy: str = "", at: int | None = None) -> InputError:
        if at is None or self.unit == "line":
            return InputError(cause, remedy, file=self.path, line=at)
        return InputError(f"{self.unit} {at}: {cause}", remedy, file=self.path)

    def note(self, what: str, at: int, count: int = 1) -> None:
        if count:
            before, first = self.notes.get(what, (0, at))
            self.notes[what] = (before + count, min(first, at))

    def report(self) -> None:
        for what, (count, first) in self.notes.items():
            log.warning("%s: %s: %d (first at %s %d)", self.path, what, count, self.unit, first)

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The decompressed bytes."""
        if self.path.is_dir():
            raise self.error("this is a folder", "Name a file in it.")
        if not self.path.exists():
            raise self.error("there is no such file", "Check the path.")
        if not self.path.is_file():
            raise self.error("this is a pipe or a device, which cannot be read twice", "Save it to a file first.")
        with self.path.open("rb") as raw:
            opener = next((opener for magic, opener in _OPENERS.items() if raw.peek().startswith(magic)), None)
            try:
                yield opener(raw) if opener else raw
            except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
                raise self.error(f"the file is damaged or cut short ({error})", "Copy or download it again.") from None

    def read(self) -> bytes:
        """Every byte, for the formats that are not made of lines."""
        whole = io.BytesIO()
        with self.open() as stream:
            while chunk := stream.read(BLOCK_BYTES):
                whole.write(chunk)
                self.check_size(whole.tell())
        return whole.getvalue()

    def blocks(self, most: int = BLOCK_BYTES) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each with the number of its first. A run ends in the line that passes `most` bytes."""
        line, size = 1, 0
        with self.open() as stream:
            while block := stream.read(min(most, BLOCK_BYTES)):
                rest = stream.readline(MAX_LINE_BYTES)
                if len(rest) == MAX_LINE_BYTES:
                    at = line + block.count(b"\n")
                    raise self.error(f"this line is longer than {MAX_LINE_BYTES >> 20} MiB", "Break it up.", at)
                block += rest
                size += len(block)
                if not self.streamed:
                    self.check_size(size)
                yield line, block
                line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # quicker than `count`

    def decode(self, data: bytes, line: int = 1, errors: str = "strict") -> str:
        """The text of bytes that start at `line`, with every line ending in a line feed."""
        try:
            text = data.decode("utf-8-sig", errors)
        except UnicodeDecodeError as error:
            at = line + error.object.count(b"\n", 0, error.start)
            raise self.error("this is not UTF-8 text", "Save the file as UTF-8.", at) from None
        if "\0" in text:
            at = line + text.count("\n", 0, text.index("\0"))
            raise self.error("this is not UTF-8 text: it holds a zero byte", "Save the file as UTF-8.", at)
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def lines(self, errors: str = "strict") -> Iterator[str]:
        """Each line, with its line feed."""
        for line, block in self.blocks():
            yield from io.StringIO(self.decode(block, line, errors))

    def library(self, module: str, extra: str) -> ModuleType:
        """The optional library that this file needs."""
        return library(module, extra, "reading it", self.path)

    def check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise self.error(f"it holds more than {MAX_FILE_BYTES >> 30} GiB after decompression", "Split it.")
