"""A corpus: a file, folder or glob of raw text."""

import glob
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from tailrex.data.tables import DOCUMENTS, PathArg
from tailrex.errors import InputError
from tailrex.formats import grids, markup, records
from tailrex.formats.columns import Layout, read_rows
from tailrex.formats.mentions import TAGGED_DOCUMENTS, Mention, read_mentions
from tailrex.formats.prose import unwrap
from tailrex.formats.source import Source
from tailrex.progress import log
from tailrex.storage import outputs_in
from tailrex.urls import Url, locate

BATCH_CHARACTERS = 2 << 20

COLUMNS = Layout(
    {
        "id": "id docid documentid articleid url title filename",
        "text": "text content contents body article document abstract paragraph passage sentence 正文 文本",
    },
    required=("text",),
)
_TAGGED = Layout(COLUMNS.names | {"mentions": "mentions ents entities spans"}, ("text",), raw=("text", "mentions"))
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods")
_PLAIN = ("", ".txt", ".text", ".rst")


class _Document(NamedTuple):
    id: str
    text: Any
    mentions: Any = None
    at: int = 0


def read_documents(path: PathArg, *, mentions: bool = False) -> Iterator[pa.Table]:
    """Batches of `DOCUMENTS`, in the order of the files' names. Every line break in a text ends a sentence.

    With `mentions` they are `TAGGED_DOCUMENTS`, and hold the spans that records carry.
    """
    layout, schema = (_TAGGED, TAGGED_DOCUMENTS) if mentions else (COLUMNS, DOCUMENTS)
    batch: list[tuple] = []
    size = 0
    for document in _documents(locate(path), layout):
        batch.append(document[: len(schema)])
        size += len(document[1])
        if size >= BATCH_CHARACTERS:
            yield pa.table(list(zip(*batch, strict=True)), schema=schema)
            batch, size = [], 0
    if batch:
        yield pa.table(list(zip(*batch, strict=True)), schema=schema)


def corpus_files(path: PathArg) -> dict[str, Path | Url]:
    """The files of a corpus by their names within it, sorted. Hidden files and our own results are left out."""
    path = locate(path)
    if path.exists() and not path.is_dir():
        return {path.name: path}
    root, names = path.matches() if isinstance(path, Url) else _matches(path)
    files = {name: root / name for name in names}
    ours = set().union(*(outputs_in(root / folder) for folder in {up for name in files for up in Path(name).parents}))
    if left_out := [name for name, file in files.items() if file in ours]:
        log.info("%s: left out files that tailrex wrote: %d, such as %s", path, len(left_out), left_out[0])
        files = {name: file for name, file in files.items() if name not in left_out}
    if not files:
        raise InputError("found no file here", "Give a file, a folder of files, or a glob in quotes.", file=path)
    return files


def _matches(given: Path) -> tuple[Path, list[str]]:
    if given.is_dir():
        root, pattern = given, "**"
    else:
        root = next(parent for parent in given.absolute().parents if parent.is_dir())
        pattern = str(given.absolute().relative_to(root))
    matches = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    if not given.is_dir():
        matches += glob.glob(f"{pattern}/**", root_dir=root, recursive=True)  # noqa: PTH207
    return root, [Path(name).as_posix() for name in sorted(matches) if (root / name).is_file()]


def _documents(path: PathArg, layout: Layout) -> Iterator[tuple[str, str, list[Mention]]]:
    files = corpus_files(path)
    skipped: list[Exception] = []
    for name, file in files.items():
        source = Source(file, streamed=True)
        documents = _read(source, grids.cell_text(name), layout, alone=len(files) == 1)
        try:
            first = next(documents, None)
        except (InputError, PermissionError) as error:
            if len(files) == 1:
                raise
            log.warning("skipped %s", error)
            skipped.append(error)
            continue
        if first:
            yield from (_with_mentions(source, document) for document in chain([first], documents))
        source.report()
    if len(skipped) == len(files):
        raise InputError(f"none of its {len(files)} files could be read", f"The first: {skipped[0]}", file=path)
    if skipped:
        log.warning("%s: skipped %d of %d files", path, len(skipped), len(files))


def _with_mentions(source: Source, document: _Document) -> tuple[str, str, list[Mention]]:
    # Spans count the white space that a text begins with.
    exact = isinstance(document.text, str) and isinstance(document.mentions, list) and document.mentions
    text = document.text.encode(errors="replace").decode() if exact else grids.cell_text(document.text)
    return document.id, text, read_mentions(source, document.at, text, document.mentions)


def _read(source: Source, name: str, layout: Layout, *, alone: bool) -> Iterator[_Document]:
    start, suffix = source.start[:100].lower(), source.suffix
    if start.startswith(b"%pdf-"):
        yield _Document(name, markup.pdf_text(source))
    elif start.startswith(b"<doc "):
        yield from (_Document(article or name, text) for article, text in markup.wiki_articles(source))
    elif suffix in (".html", ".htm", ".xhtml") or start.startswith((b"<!doctype html", b"<html")):
        yield _Document(name, markup.html_text(source))
    elif suffix in (".md", ".markdown"):
        yield _Document(name, markup.markdown_text(source))
    elif suffix in _TABLES or records.is_json(source) or records.is_parquet(source):
        for at, (given, text, *mentions) in read_rows(source, layout):
            yield _Document(given or f"{name}:{at}", text, mentions[0] if mentions else None, at)
    elif suffix in _PLAIN or suffix[1:].isdecimal() or alone:
        yield from (_Document(name, text) for text in _plain_text(source) if text)
    else:
        raise source.error("this is not a kind of file that holds a corpus", "If it is plain text, name it .txt.")


def _plain_text(source: Source) -> Iterator[str]:
    """A long file comes in pieces, cut where a sentence ends."""
    rest = ""
    for line, block in source.blocks():
        if rest:
            # The last line may go on in this block.
            done, _, last = rest.rpartition("\n")
            yield done or last
            rest = last + "\n" if done else ""
        rest = unwrap(rest + source.decode(block, line))
    yield rest
