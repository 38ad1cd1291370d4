"""From a table of texts to documents with their sentences, entities and mentions."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection
from itertools import chain, pairwise
from threading import Lock

import numpy as np
import pyarrow as pa

from tailrex.corpus import words as role
from tailrex.corpus.locator import Located, locate, passed
from tailrex.corpus.mentions import UNTAGGED, Tagged
from tailrex.corpus.names import Names
from tailrex.corpus.ner import Tagger, tag_documents
from tailrex.corpus.pairs import code_point_spans
from tailrex.corpus.resolve import links_of
from tailrex.corpus.tags import fault, kind_of, name_span, tag_set
from tailrex.corpus.text import Text
from tailrex.corpus.verdicts import KEPT, REASONS
from tailrex.corpus.view import View
from tailrex.corpus.words import Words
from tailrex.data import ragged
from tailrex.data.documents import VALUE_KINDS, Document, Entity, Mention, Span
from tailrex.data.ragged import Array
from tailrex.data.tables import ENTITIES, positions
from tailrex.formats.mentions import Mention as Mark
from tailrex.progress import log
from tailrex.text.joining import Name, join_names
from tailrex.text.short_names import with_short_names
from tailrex.text.spelling import words_with
from tailrex.text.values import find_values

_UNKNOWN = pa.array(["\0"])
"""The form of every marked span that is no known name."""


class MentionFinder:
    """Finds the names of `entities`, values, and the spans that a document brings or `tag` marks.

    The facts `known` only settle names that several entities share. `types` are the only tags to take, if any are
    given. Threads may share a finder, and no document's result depends on the others.
    """

    def __init__(
        self, entities: pa.Table, known: pa.Table, tag: Tagger | None = None, types: str | Collection[str] = ()
    ) -> None:
        self._entities, self._tag, self._types = entities.combine_chunks(), tag, tag_set(types)
        names = Names(self._entities)
        self._links = links_of(names, self._entities, known)
        self._names = names.with_tags(ENTITIES.empty_table(), _UNKNOWN)
        self._unknown = self._names.number(_UNKNOWN)[0]
        self._words = Words(Text.of(pa.array([""])))
        self._lock = Lock()
        self.counts: Counter[str] = Counter()
        """Of documents, sentences, mentions and values so far."""
        self.left_out: Counter[str] = Counter()
        """By a reason that is ready for the log."""

    def __call__(self, batch: pa.Table) -> list[Document]:
        """One for each row of `DOCUMENTS` or `TAGGED_DOCUMENTS`."""
        if not len(batch):
            return []
        left_out: Counter[str] = Counter()
        texts, view = batch["text"].to_pylist(), View.of(Text.of(batch["text"]))
        marks, marked_values = self._marks(batch, texts, left_out)
        located = locate(view, self._names, self._links, self._words, self._tagged(view.written, texts, marks))
        filled = located.ends > located.starts
        starts, ends = located.starts[filled], located.ends[filled]
        sentences, values = _by_document(view.written, starts, ends), _values(view, texts, starts, ends)
        names = self._named(view.written, texts, located, [mark for _, mark in marks], left_out)
        documents, is_marked = [], {row for row, _ in marks}
        for row, (id_, string) in enumerate(zip(batch["id"].to_pylist(), texts, strict=True)):
            found = join_names(string, names[row]) if row in is_marked else names[row]
            found = _without_overlaps(
                len(string), found + values[row], _unread(string, sentences[row], marked_values[row])
            )
            documents.append(_document(id_, string, sentences[row], with_short_names(string, found)))
        self._count(documents, left_out + Counter({"long sentences cut into pieces": located.long_sentences}))
        return documents

    def log_counts(self) -> None:
        log.info("%(sentences)d sentences, %(mentions)d mentions, of which %(values)d are values", self.counts)
        for what, count in self.left_out.items():
            log.info("%s: %d", what, count)

    def _count(self, documents: list[Document], left_out: Counter[str]) -> None:
        counts = Counter(documents=len(documents))
        for document in documents:
            values = sum(_is_value(document.entities[mention.entity]) for mention in document.mentions)
            counts.update(sentences=len(document.sentences), mentions=len(document.mentions), values=values)
        with self._lock:
            self.counts.update(counts)
            self.left_out.update(left_out)

    def _marks(
        self, batch: pa.Table, texts: list[str], left_out: Counter[str]
    ) -> tuple[list[tuple[int, Mark]], list[list[Mark]]]:
        """The spans that are names, after their rows, and for each document those that are values."""
        names: dict[tuple[int, int, int], tuple[int, Mark]] = {}
        values: list[list[Mark]] = [[] for _ in texts]
        batch = next(tag_documents([batch], self._tag)) if self._tag else batch
        for row, given in enumerate(batch["mentions"].to_pylist() if "mentions" in batch.column_names else ()):
            for mark in (
                Mark(each["start"], each["end"], each["type"] or "", each["id"] or "") for each in given or ()
            ):
                start, end = name_span(texts[row], mark)
                mark = mark._replace(start=start, end=end)
                if reason := fault(texts[row][start:end], mark.type, self._types):
                    left_out[f"tagged spans left out as {reason}"] += 1
                elif kind_of(mark.type) in VALUE_KINDS and not mark.id:
                    values[row].append(mark)
                elif mark.id or (row, start, end) not in names:
                    names[row, start, end] = row, mark
        return list(names.values()), values

    def _tagged(self, text: Text, texts: list[str], marks: list[tuple[int, Mark]]) -> Tagged:
        if not marks:
            return UNTAGGED
        rows, start, end = np.array([(row, *mark[:2]) for row, mark in marks], np.int64).reshape(-1, 3).T
        written = [_bare(texts[row][mark.start : mark.end], mark.type) for row, mark in marks]
        form, bare = (self._names.look_up(pa.array([each[at] for each in written], pa.string())) for at in (0, 1))
        form = np.where(form >= 0, form, bare)
        ids = pa.array([mark.id or None for _, mark in marks], pa.string())
        is_final = ids.is_valid().to_numpy(zero_copy_only=False) | (form < 0)
        entity = positions(ids, self._entities["id"]) if ids.null_count < len(ids) else np.full(len(ids), -1)
        form[(form < 0) | is_final & (entity < 0)] = self._unknown
        return Tagged(form, *text.byte_spans(rows, start, end), entity, is_final)

    def _named(
        self, text: Text, texts: list[str], located: Located, marks: list[Mark], left_out: Counter[str]
    ) -> list[list[Name]]:
        """The known names of each document and its marked spans, which may have no entity yet."""
        matches, kept = located.matches, (located.entity >= 0) | located.matches.tagged
        for verdict, count in Counter(matches.verdict[~kept & matches.is_own & (matches.verdict != KEPT)]).items():
            left_out[f"matches left out as {REASONS[verdict]}"] += count
        left_out["tagged spans left out as overlapping a longer name"] += len(marks) - matches.tagged.sum().item()

        rows = np.unique(located.entity[located.entity >= 0])
        described = self._entities.select(["id", "name", "types"]).take(rows).to_pydict().values()
        known = {
            row: Entity(id_, name or id_, tuple(types or ()))
            for row, id_, name, types in zip(rows.tolist(), *described, strict=True)
        }
        found = zip(map(known.get, located.entity[kept].tolist()), matches.tag[kept].tolist(), strict=True)
        names: list[list[Name]] = [[] for _ in texts]
        for row, spans in enumerate(_by_document(text, *(each[kept] for each in located.spans))):
            for (start, end), (entity, tag) in zip(spans, found, strict=False):
                mark, written = marks[tag] if tag >= 0 else Mark(start, end), texts[row][start:end]
                if mark.id and not (entity and entity.id == mark.id):
                    entity = Entity(mark.id, " ".join(written.split()), (mark.type,) if mark.type else (), True)
                elif entity and not mark.id and _is_namesake(entity, written, mark.type):
                    entity = None
                names[row].append(Name(start, end, mark.type, entity, bool(mark.id)))
        return names


def _by_document(text: Text, starts: Array, ends: Array) -> list[list[Span]]:
    """Ordered byte spans as code points of their documents."""
    row = passed(text.offsets, starts) - 1
    spans = list(map(tuple, code_point_spans(text.data, text.offsets[row], starts, ends).tolist()))
    offsets = ragged.offsets_of(np.bincount(row, minlength=len(text.offsets) - 1)).tolist()
    return [spans[first:last] for first, last in pairwise(offsets)]


def _bare(written: str, tag: str) -> tuple[str, str]:
    """A marked name, and the same without the titles before a person's."""
    words = written.split()
    titles = words_with(role.TITLE) if kind_of(tag) == "person" else ()
    first = next((at for at, word in enumerate(words) if word.rstrip(".").casefold() not in titles), 0)
    return " ".join(words), " ".join(words[first:])


def _is_namesake(entity: Entity, written: str, tag: str) -> bool:
    """Whether one word is tagged as a person and names a known place, or the other way round."""
    kinds, own = {"person", "location"}, set(map(kind_of, entity.types))
    return " " not in written and kind_of(tag) in kinds - own and bool(kinds & own)


def _is_value(entity: Entity) -> bool:
    return len(entity.types) == 1 and entity.types[0] in VALUE_KINDS


def _values(view: View, texts: list[str], starts: Array, ends: Array) -> list[list[Name]]:
    """For each document, those in the sentences that have these written bytes."""
    plain = view.plain
    strings = plain.strings(plain.offsets[:-1], plain.offsets[1:] - 1).to_pylist()
    sentences = _by_document(plain, view.to_plain(starts), view.to_plain(ends))
    found = [
        (row, value)
        for row, spans in enumerate(sentences)
        for span in spans
        for value in find_values(strings[row], *span)
    ]
    places = np.array([(row, value.start, value.end) for row, value in found], np.int64).reshape(-1, 3).T
    spans = chain.from_iterable(_by_document(view.written, *view.written_spans(*plain.byte_spans(*places))))
    values: list[list[Name]] = [[] for _ in texts]
    for (row, value), (start, end) in zip(found, spans, strict=True):
        values[row].append(
            Name(start, end, entity=Entity(value.normal, " ".join(texts[row][start:end].split()), (value.kind,)))
        )
    return values


def _unread(text: str, sentences: list[Span], marked: list[Mark]) -> list[Name]:
    """Marked values as they are written, each within one sentence."""
    unread = []
    for start, end, tag, _ in marked if sentences else ():
        first, last = sentences[max(bisect_right(sentences, (start, len(text))) - 1, 0)]
        start, end = max(start, first), min(end, last)
        if written := " ".join(text[start:end].split()):
            unread.append(Name(start, end, entity=Entity(written, written, (kind_of(tag),))))
    return unread


def _without_overlaps(size: int, names: list[Name], unread: list[Name]) -> list[Name]:
    """The longer stands, or else the first. An unread value stands only where nothing else does."""
    taken, kept = bytearray(size), []
    by_length = sorted(names, key=lambda name: (not name.is_final, name.start - name.end))
    for name in by_length + unread:
        if taken.find(1, name.start, name.end) < 0:
            taken[name.start : name.end] = b"\1" * (name.end - name.start)
            kept.append(name)
    return sorted(kept, key=lambda name: name.start)


def _document(id_: str, text: str, sentences: list[Span], names: list[Name]) -> Document:
    numbers: dict[str, int] = {}
    entities: list[Entity] = []
    mentions = []
    for name in names:
        assert name.entity
        number = numbers.setdefault(name.entity.id, len(numbers))
        if number == len(entities):
            entities.append(name.entity)
        elif name.entity.is_new and entities[number].is_new:
            entities[number] = max(entities[number], name.entity, key=lambda entity: len(entity.name))
        mentions.append(Mention(number, name.start, name.end))
    return Document(id_, text, sentences, entities, mentions)
