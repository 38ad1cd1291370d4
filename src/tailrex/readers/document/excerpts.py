"""A bounded sample of the passages in which a user's facts may be stated, with distant labels."""

import heapq
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, permutations
from typing import NamedTuple

import numpy as np

from tailrex.data.documents import Document, Mention
from tailrex.data.ragged import Array

Verdicts = Mapping[tuple[str, str], Mapping[int, bool]]
"""By the ids of a head and a tail: whether each relation holds."""

_WHOLE = 2600
"""A document of at most this many characters is one excerpt."""
_EXCERPT = 500
_UNLABELLED, _UNLABELLED_SHARE = -1, 0.4


class Excerpt(NamedTuple):
    document: Document
    labels: list[tuple[int, int, int, bool]]
    """Head, tail, relation and verdict."""


class Sample(NamedTuple):
    excerpts: list[Excerpt]
    boost: Array
    """[relations]: how many times more common each one is in the sample than among all labelled excerpts."""


def sample_excerpts(
    documents: Iterable[Document], verdicts: Verdicts, relations: int, characters: int, marked: bool, seed: int
) -> Sample:
    """About `characters` of text, shared evenly among the relations. With `marked`, only first pairs are labelled."""
    rng, order = np.random.default_rng(seed), count()
    heaps: dict[int, list[tuple[float, int, Excerpt]]] = defaultdict(list)
    sizes: Counter[int] = Counter()
    seen, total, held = np.zeros(relations), 0, 0
    for document in documents:
        for part in [document] if marked else _parts(document):
            pairs = [(0, 1)] if marked else _pairs(part, part is document)
            ids = [entity.id for entity in part.entities]
            labels = [
                (head, tail, *verdict)
                for head, tail in pairs
                if (ids[head], ids[tail]) in verdicts
                for verdict in verdicts[ids[head], ids[tail]].items()
            ]
            if len(part.entities) < 2:
                continue
            present = list({relation for _, _, relation, _ in labels})
            seen[present] += 1
            total += bool(labels) or marked
            # An excerpt counts for its rarest relation, and the relation with the most text gives way.
            owner = min(present, key=lambda relation: (seen[relation], relation), default=_UNLABELLED)
            heapq.heappush(heaps[owner], (rng.random(), next(order), Excerpt(part, labels)))
            sizes[owner] += len(part.text)
            held += len(part.text)
            while held > characters:
                largest = max(sizes, key=lambda owner: 0 if owner == _UNLABELLED else sizes[owner])
                largest = _UNLABELLED if sizes[_UNLABELLED] > _UNLABELLED_SHARE * characters else largest
                dropped = len(heapq.heappop(heaps[largest])[2].document.text)
                sizes[largest] -= dropped
                held -= dropped
    unlabelled = heaps.pop(_UNLABELLED, [])
    rows = [row for heap in heaps.values() for row in heap]
    # Text without a known fact shows what is not one. A small graph leaves too much of it, with true facts in it.
    counted = len(rows) + marked * len(unlabelled)
    rows += unlabelled if marked else heapq.nlargest(len(rows), unlabelled)
    excerpts = [each for *_, each in sorted(rows, key=lambda row: row[1])]
    kept = np.bincount([row for each in excerpts for row in {label[2] for label in each.labels}], minlength=relations)
    return Sample(excerpts, ((kept + 1e-9) / (seen + 1e-9) * total / max(counted, 1)).clip(min=1e-3))


def _pairs(document: Document, whole: bool) -> Iterable[tuple[int, ...]]:
    """Those that the graph labels. In a long text, a fact whose ends share no sentence is seldom stated there."""
    if whole:
        return permutations(range(len(document.entities)), 2)
    starts, sentences = [start for start, _ in document.sentences], defaultdict(set)
    for entity, start, _ in document.mentions:
        sentences[bisect_right(starts, start)].add(entity)
    return sorted({pair for entities in sentences.values() for pair in permutations(entities, 2)})


def _parts(document: Document) -> Iterator[Document]:
    if len(document.text) <= _WHOLE:
        yield document
        return
    starts, first = [mention.start for mention in document.mentions], 0
    for last, (_, end) in enumerate(document.sentences):
        start = document.sentences[first][0]
        if end - start >= _EXCERPT or last == len(document.sentences) - 1:
            mentions = document.mentions[bisect_left(starts, start) : bisect_left(starts, end)]
            if len(mentions) > 1:
                yield cut(document, document.sentences[first : last + 1], mentions)
            first = last + 1


def cut(document: Document, sentences: Sequence[tuple[int, int]], mentions: Sequence[Mention]) -> Document:
    """These sentences, which follow one another, with these mentions of theirs."""
    shift = sentences[0][0]
    rows = {entity: row for row, entity in enumerate(dict.fromkeys(mention.entity for mention in mentions))}
    return Document(
        document.id,
        document.text[shift : sentences[-1][1]],
        [(start - shift, end - shift) for start, end in sentences],
        [document.entities[entity] for entity in rows],
        [Mention(rows[entity], start - shift, end - shift) for entity, start, end in mentions],
    )
