"""Word vectors: GloVe and fastText text, and word2vec text or binary."""

import re
from collections.abc import Container, Iterator

import numpy as np

from tailrex.data.ragged import Array
from tailrex.data.tables import PathArg
from tailrex.formats.source import BLOCK_BYTES, Source
from tailrex.progress import log

_HEADER = re.compile(rb"(\d{1,12})[ \t]+([1-9]\d{0,4})[ \t]*\r?\n")
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")


def read_vectors(path: PathArg, wanted: Container[str] | None = None) -> tuple[list[str], Array]:
    """Words and their float32 vectors [V, D]. With `wanted`, only the words whose lower case is in it."""
    source = Source(path, streamed=True)
    if source.start.startswith(_FASTTEXT_MODEL):
        raise source.error("this is a fastText model", "Give the .vec file that was published or saved with it.")
    header = _HEADER.match(source.start)
    count, size = map(int, header.groups()) if header else (None, 0)
    first = source.start[header.end() if header else 0 :].split(b"\n")[0].split()
    entries: Iterator[tuple[int, str, str | bytes]]
    if header and not all(map(_is_number, first[1:] if len(first) > 1 else [b""])):
        entries = _binary(source, size)
    else:
        size = size or next((index for index, cell in enumerate(first[:0:-1]) if not _is_number(cell)), len(first) - 1)
        entries = _text(source, size, bool(header))
    if size < 1:
        raise source.error("found no word vectors", "Give a GloVe or word2vec file: a word, then its numbers.")

    vectors: dict[str, Array] = {}
    seen = 0
    for at, word, numbers in entries:
        seen += 1
        if "\ufffd" in word:  # fastText keeps any bytes, and word2vec cuts long words within a character
            source.note("skipped words that are not UTF-8", at)
        elif word in vectors:
            source.note("skipped repeated words", at)
        elif wanted is None or word.lower() in wanted:
            vectors[word] = _parse(source, at, numbers, size)
    if count not in (None, seen):
        raise source.error(f"its first line promises {count} words and it holds {seen}", "Copy or download it again.")
    source.report()
    log.info("%s: kept %d of %d word vectors", source.path, len(vectors), seen)
    return list(vectors), np.array(list(vectors.values()), np.float32).reshape(-1, size)


def _is_number(cell: bytes) -> bool:
    return bool(re.fullmatch(rb"[-+]?(\d[\d.]*|\.\d+|nan|inf)([eE][-+]?\d+)?", cell))


def _text(source: Source, size: int, skip_header: bool) -> Iterator[tuple[int, str, str]]:
    lines = ((at, line) for at, line in enumerate(source.lines("replace"), 1) if not line.isspace())
    if skip_header:
        next(lines)
    for at, line in lines:
        line = line.replace("\t", " ").strip(" \n")
        word, _, numbers = line.partition(" ")
        # Some of GloVe's words hold spaces.
        while numbers.count(" ") >= size and not _is_number((cut := numbers.lstrip(" ").partition(" "))[0].encode()):
            word, numbers = f"{word} {cut[0]}", cut[2]
        yield at, word, numbers


def _binary(source: Source, size: int) -> Iterator[tuple[int, str, bytes]]:
    source.unit = "word"
    entry = re.compile(rb"\n?([^ ]{0,1000}) (.{%d})" % (4 * size), re.DOTALL)
    at, data = 0, b""
    with source.open() as stream:
        stream.readline()
        while chunk := stream.read(BLOCK_BYTES):
            data, end = data + chunk, 0
            while match := entry.match(data, end):
                at, end = at + 1, match.end()
                yield at, match[1].decode(errors="replace"), match[2]
            data = data[end:]
            if len(data) > BLOCK_BYTES:
                return


def _parse(source: Source, at: int, numbers: str | bytes, size: int) -> Array:
    try:
        with np.errstate(over="ignore"):
            vector = np.frombuffer(numbers, "<f4") if isinstance(numbers, bytes) else np.array(numbers.split(), "f4")
        if len(vector) == size and np.isfinite(vector).all():
            return vector
    except ValueError:
        pass
    raise source.error(f"this word is not followed by {size} finite numbers", "Mend or remove it.", at)
