"""DocRED: documents with entities and facts, read whole or as the pairs that share a sentence, and its submissions."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, permutations

from tailrex.data import documents
from tailrex.data.documents import Document, Entity, Relation, Statement
from tailrex.data.tables import NA, PathArg
from tailrex.formats import records
from tailrex.formats.facts import checked
from tailrex.formats.output import new_stream
from tailrex.formats.rows import Fields, Mention, Offset, Record, Row, Span, closest, token_span
from tailrex.formats.source import Source

MAX_ENTITIES = 200
"""In one sentence. Its rows grow as the square of their number."""


class Occurrence(Fields):
    sent_id: int
    pos: tuple[Offset, Offset]
    type: str | None = None


class Fact(Fields):
    h: int
    t: int
    r: str


class DocRed(Record):
    title: str | None = None
    sents: list[list[str]]
    vertexSet: list[list[Occurrence]]
    labels: list[Fact] | None = None

    def rows(self, source: Source, at: int) -> Iterator[Row]:
        title = self.title or str(at)
        facts: dict[tuple[int, int], dict[str, None]] = defaultdict(dict)
        for fact in self.labels or []:
            if not (0 <= fact.h < len(self.vertexSet) and 0 <= fact.t < len(self.vertexSet)):
                raise ValueError(f"a label joins entities {fact.h} and {fact.t} of {len(self.vertexSet)}")
            facts[fact.h, fact.t][fact.r] = None
        types = self._types()

        unreached = dict(facts)
        for tokens, spans in zip(self.sents, self._spans(), strict=True):
            if len(spans) > MAX_ENTITIES:
                source.note(f"skipped sentences with more than {MAX_ENTITIES} entities", at)
                continue
            text = " ".join(tokens)
            for h, t in permutations(spans, 2):
                head, tail = closest(spans[h], spans[t]) or (spans[h][0], spans[t][0])
                ends = Mention(f"{title}:{h}", None, head, types[h]), Mention(f"{title}:{t}", None, tail, types[t])
                unreached.pop((h, t), None)
                for label in facts.get((h, t), [NA]):
                    yield Row(text, *ends, None if self.labels is None else label, title)
        source.note("skipped facts whose entities share no sentence", at, sum(map(len, unreached.values())))

    def document(self, at: int) -> Document:
        """Its tokens joined by spaces. Entities and sentences keep their places."""
        title, sentences = self.title or str(at), [" ".join(tokens) for tokens in self.sents]
        text, starts = " ".join(sentences), [0, *accumulate(len(sentence) + 1 for sentence in sentences)]
        marks = {
            (offset + start, offset + end, entity)
            for offset, spans in zip(starts, self._spans(), strict=False)
            for entity in spans
            for start, end in spans[entity]
        }
        names = {entity: text[start:end] for start, end, entity in sorted(marks, reverse=True)}
        return Document(
            id=title,
            text=text,
            sentences=[(start, start + len(sentence)) for start, sentence in zip(starts, sentences, strict=False)],
            entities=[Entity(f"{title}:{row}", names.get(row, ""), types) for row, types in enumerate(self._types())],
            mentions=[documents.Mention(entity, start, end) for start, end, entity in sorted(marks)],
        )

    def _types(self) -> list[tuple[str, ...]]:
        return [tuple(dict.fromkeys(each.type for each in entity if each.type)) for entity in self.vertexSet]

    def _spans(self) -> list[dict[int, list[Span]]]:
        """For each sentence, where each of its entities is."""
        spans: list[dict[int, list[Span]]] = [defaultdict(list) for _ in self.sents]
        for entity, occurrences in enumerate(self.vertexSet):
            for each in occurrences:
                if not 0 <= each.sent_id < len(self.sents):
                    raise ValueError(f"a mention is in sentence {each.sent_id} of {len(self.sents)}")
                spans[each.sent_id][entity].append(token_span(self.sents[each.sent_id], *each.pos))
        return spans


def read_docred(path: PathArg) -> Iterator[Document]:
    """Whole documents, without their labels."""
    source = Source(path)
    if not records.is_json(source):
        raise source.error("this is not JSON", "Give documents in DocRED's format, or leave out --format.")
    for at, value in records.json_records(source):
        record = checked(DocRed, value, source, at)
        try:
            yield record.document(at)
        except ValueError as error:
            raise source.error(str(error), "Mend or remove this record.", at) from None


def write_submission(
    found: Iterable[tuple[Document, list[Statement]]], relations: Sequence[Relation], path: PathArg
) -> None:
    """One JSON array, with a fact on each line."""
    rows = (
        {
            "title": document.id,
            "h_idx": fact.head,
            "t_idx": fact.tail,
            "r": relations[fact.relation].id,
            "evidence": sorted({sentence for evidence in fact.evidence for sentence in evidence.sentences}),
        }
        for document, facts in found
        for fact in facts
    )
    with new_stream(path) as stream:
        stream.write("[")
        stream.writelines(f"{',' * bool(at)}\n{json.dumps(row, ensure_ascii=False)}" for at, row in enumerate(rows))
        stream.write("\n]\n")
