"""A corpus: a file, folder or glob of raw text."""

import glob
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from tailrex.data.tables import DOCUMENTS, PathArg
from tailrex.errors import InputError
from tailrex.formats import grids, markup, records
from tailrex.formats.choosing import settle_text
from tailrex.formats.columns import Layout, read_rows
from tailrex.formats.mentions import TAGGED_DOCUMENTS, read_mentions
from tailrex.formats.source import Source
from tailrex.formats.texts import bioc, office, pdf, pubtator
from tailrex.formats.texts.article import Article
from tailrex.progress import log
from tailrex.storage import outputs_in
from tailrex.urls import Url

BATCH_CHARACTERS = 2 << 20

COLUMNS = Layout(
    {
        "id": "id docid documentid articleid url title filename",
        "text": "text content contents body article document abstract paragraph passage sentence 正文 文本",
    },
    required=("text",),
    raw=("text",),
    rules=(settle_text,),
    option="--corpus",
    others=True,
)
_TAGGED = replace(COLUMNS, names=COLUMNS.names | {"mentions": "mentions ents entities spans"}, raw=("text", "mentions"))
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods")
_PLAIN = ("", ".txt", ".text", ".rst")


def read_documents(
    path: PathArg, *, mentions: bool = False, key: Callable[[Article], str] | None = None
) -> Iterator[pa.Table]:
    """Batches of `DOCUMENTS`, in the order of the files' names.

    With `mentions` they are `TAGGED_DOCUMENTS`, and hold the spans that records carry. `key` is shown each document
    with its fields and places, and gives what stands for it as `id`.
    """
    layout, schema = (_TAGGED, TAGGED_DOCUMENTS) if mentions else (COLUMNS, DOCUMENTS)
    batch: list[tuple] = []
    size = 0
    for article in _documents(Source(path, streamed=True), layout):
        batch.append((key(article) if key else article.id, article.text, article.mentions)[: len(schema)])
        size += len(article.text)
        if size >= BATCH_CHARACTERS:
            yield pa.table(list(zip(*batch, strict=True)), schema=schema)
            batch, size = [], 0
    if batch:
        yield pa.table(list(zip(*batch, strict=True)), schema=schema)


def corpus_files(path: PathArg) -> dict[str, Path | Url]:
    """The files of a corpus by their names within it, sorted. Hidden files and our own results are left out."""
    path = Source(path).path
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


def _documents(corpus: Source, layout: Layout) -> Iterator[Article]:
    files = corpus_files(path := corpus.path)
    skipped: list[Exception] = []
    for name, file in files.items():
        source, shown = corpus.part(file), grids.cell_text(name)
        documents = _read(source, shown, layout, alone=len(files) == 1)
        try:
            first = next(documents, None)
        except (InputError, PermissionError) as error:
            if len(files) == 1 or source.records:  # a fault in a record is no reason to skip its file
                raise
            log.warning("skipped %s", error)
            skipped.append(error)
            continue
        if first:
            yield from (each if each.id else each._replace(id=shown) for each in chain([first], documents))
        source.report()
    if len(skipped) == len(files):
        raise InputError(f"none of its {len(files)} files could be read", f"The first: {skipped[0]}", file=path)
    if skipped:
        log.warning("%s: skipped %d of %d files", path, len(skipped), len(files))


def _read(source: Source, name: str, layout: Layout, *, alone: bool) -> Iterator[Article]:
    start, suffix = source.start[:100].lower(), source.suffix
    if start.startswith(b"%pdf-"):
        yield pdf.read_pdf(source)
    elif suffix in office.SUFFIXES or (grids.is_spreadsheet(source) and suffix not in _TABLES):
        yield office.read_office(source)
    elif start.startswith(b"{\\rtf"):
        raise source.error("RTF cannot be read", "Save it as .docx or .odt.")
    elif start.startswith(b"<doc "):
        yield from markup.wiki_articles(source)
    elif pubtator.is_pubtator(source):
        yield from pubtator.read_pubtator(source)
    elif bioc.is_bioc(source):
        yield from bioc.read_bioc(source)
    elif suffix in (".html", ".htm", ".xhtml") or start.startswith((b"<!doctype html", b"<html")):
        yield markup.read_html(source)
    elif suffix in (".md", ".markdown"):
        yield markup.read_markdown(source)
    elif suffix in _TABLES or records.is_json(source) or records.is_parquet(source):
        yield from map(markup.from_wiki_json, _records(source, name, layout))
    elif suffix in _PLAIN or suffix[1:].isdecimal() or alone:
        yield from _plain_text(source)
    else:
        raise source.error("this is not a kind of file that holds a corpus", "If it is plain text, name it .txt.")


def _records(source: Source, name: str, layout: Layout) -> Iterator[Article]:
    rows: Iterator[tuple[int, list[Any]]] = read_rows(source, layout)
    for at, (given, value, *spans, fields) in rows:
        # Spans and offsets count the white space that a text begins with.
        text = value.encode(errors="replace").decode() if isinstance(value, str) else grids.cell_text(value)
        source.records += 1
        if text.isspace():
            source.note("skipped rows with an empty text", at)
        else:
            mentions = read_mentions(source, at, text, spans[0]) if spans else []
            yield Article(text, given or f"{name}:{at}", fields, mentions=mentions)


def _plain_text(source: Source) -> Iterator[Article]:
    """As it is written. A long file comes in pieces, cut between paragraphs if it has any, and else sentences."""
    rest, offset = "", 0
    for line, block in source.blocks():
        if rest:
            cuts = (rest.rfind(mark, len(rest) // 2) + len(mark) for mark in ("\n\n", ".\n"))
            cut = next((cut for cut in cuts if cut > 1), len(rest))
            yield Article(rest[:cut], offset=offset)
            rest, offset = rest[cut:], offset + cut
        rest += source.decode(block, line)
    if rest.strip():
        yield Article(rest, offset=offset)
