"""From a table of texts to documents with their sentences, entities and mentions."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from threading import Lock

import numpy as np
import pyarrow as pa

from tailrex.corpus import words as role
from tailrex.corpus.locator import Located, locate, passed
from tailrex.corpus.mentions import Tagged
from tailrex.corpus.names import Names
from tailrex.corpus.ner import Tagger, tag_documents
from tailrex.corpus.pairs import code_point_spans
from tailrex.corpus.resolve import links_of
from tailrex.corpus.tags import fault, kind_of, name_span, tag_set
from tailrex.corpus.text import Text
from tailrex.corpus.verdicts import KEPT, REASONS
from tailrex.corpus.words import Words
from tailrex.data import ragged
from tailrex.data.documents import VALUE_KINDS, Document, Entity, Mention, Span
from tailrex.data.ragged import Array
from tailrex.data.tables import ENTITIES, positions
from tailrex.formats.mentions import Mention as Mark
from tailrex.progress import log
from tailrex.text.joining import Name, join_names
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
        texts, text = batch["text"].to_pylist(), Text.of(batch["text"])
        marks, marked_values = self._marks(batch, texts, left_out)
        located = locate(text, self._names, self._links, self._words, self._tagged(text, texts, marks))
        filled = located.ends > located.starts
        sentences = _by_document(text, located.starts[filled], located.ends[filled])
        names = self._named(text, texts, located, marks, left_out)
        documents = []
        for row, (id_, string) in enumerate(zip(batch["id"].to_pylist(), texts, strict=True)):
            found = join_names(string, names[row]) if marks[row] else names[row]
            found = _with_values(string, sentences[row], found, marked_values[row])
            documents.append(_document(id_, string, sentences[row], found))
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
    ) -> tuple[list[dict[Span, Mark]], list[list[Mark]]]:
        """For each document, the spans that are names and those that are values."""
        names: list[dict[Span, Mark]] = [{} for _ in texts]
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
                elif mark.id or (start, end) not in names[row]:
                    names[row][start, end] = mark
        return names, values

    def _tagged(self, text: Text, texts: list[str], marks: list[dict[Span, Mark]]) -> Tagged:
        flat = [(row, mark) for row, each in enumerate(marks) for mark in each.values()]
        rows, start, end = np.array([(row, *mark[:2]) for row, mark in flat], np.int64).reshape(-1, 3).T
        written = [_bare(texts[row][mark.start : mark.end], mark.type) for row, mark in flat]
        form, bare = (self._names.look_up(pa.array([each[at] for each in written], pa.string())) for at in (0, 1))
        form = np.where(form >= 0, form, bare)
        ids = pa.array([mark.id or None for _, mark in flat], pa.string())
        is_final = ids.is_valid().to_numpy(zero_copy_only=False) | (form < 0)
        entity = self._rows(ids) if ids.null_count < len(ids) else np.full(len(ids), -1)
        form[(form < 0) | is_final & (entity < 0)] = self._unknown
        return Tagged(form, *text.byte_spans(rows, start, end), entity, is_final)

    def _rows(self, ids: pa.Array) -> Array:
        return positions(ids, self._entities["id"])

    def _named(
        self, text: Text, texts: list[str], located: Located, marks: list[dict[Span, Mark]], left_out: Counter[str]
    ) -> list[list[Name]]:
        """The known names of each document and its marked spans, which may have no entity yet."""
        matches, kept = located.matches, (located.entity >= 0) | located.matches.tagged
        is_own_name = self._names.is_name(matches.form) & ~self._names.opener[matches.form]
        for verdict, count in Counter(matches.verdict[~kept & is_own_name & (matches.verdict != KEPT)]).items():
            left_out[f"matches left out as {REASONS[verdict]}"] += count
        left_out["tagged spans left out as overlapping a longer name"] += (
            sum(map(len, marks)) - matches.tagged.sum().item()
        )

        rows = np.unique(located.entity[located.entity >= 0])
        described = self._entities.select(["id", "name", "types"]).take(rows).to_pydict().values()
        known = {
            row: Entity(id_, name or id_, tuple(types or ()))
            for row, id_, name, types in zip(rows.tolist(), *described, strict=True)
        }
        entities = map(known.get, located.entity[kept].tolist())
        names: list[list[Name]] = [[] for _ in texts]
        for row, spans in enumerate(_by_document(text, matches.start[kept], matches.end[kept])):
            for (start, end), entity in zip(spans, entities, strict=False):
                mark, written = marks[row].get((start, end), Mark(start, end)), texts[row][start:end]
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


def _with_values(text: str, sentences: list[Span], names: list[Name], marked: list[Mark]) -> list[Name]:
    """Where a name and a value overlap, the longer stands. A marked value that the parser cannot read comes last."""
    values = [
        Name(start, end, entity=Entity(normal, " ".join(text[start:end].split()), (kind,)))
        for sentence in sentences
        for start, end, kind, normal in find_values(text, *sentence)
    ]
    unread = []
    for start, end, tag, _ in marked:
        sentence_end = sentences[bisect_right(sentences, (start, len(text))) - 1][1]
        written = " ".join(text[start : min(end, sentence_end)].split())
        unread.append(Name(start, min(end, sentence_end), entity=Entity(written, written, (kind_of(tag),))))
    taken, kept = bytearray(len(text)), []
    by_length = sorted(names + values, key=lambda name: (not name.is_final, name.start - name.end))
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
