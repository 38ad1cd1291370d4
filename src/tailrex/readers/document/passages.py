"""Documents as tokens, in windows of whole sentences that an encoder can take."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from tailrex.data.documents import KINDS, Document, Entity
from tailrex.data.ragged import Array
from tailrex.readers.document.encoders import Encoder

PADDED_TO = 16
"""Few shapes, as oneDNN compiles anew for each."""
MOST_ENTITIES = 48
"""A window ends early at this many, since its pairs grow with the square."""
SHAPES = 6
"""Lower case, capitalised or in capitals; each at the start of a sentence or not."""

_SHORT = 3000
"""Characters."""
_GAP = 4
"""Sentences."""
_KIND_WORDS = {
    "person": "per people human",
    "organization": "org organisation company",
    "location": "loc gpe place city country",
    "time": "date year",
    "number": "num quantity",
    "other": "misc",
}
_KIND_OF = {word: row + 1 for row, kind in enumerate(KINDS) for word in (kind, *_KIND_WORDS[kind].split())}


class Passage(NamedTuple):
    """T tokens, M mentions and E entities of one document."""

    ids: Array
    shapes: Array
    sentences: Array
    """[T]: each token's sentence in the document."""
    offsets: Array
    """[T, 2]: its span in the document's text."""
    mentions: Array
    """[M, 4]: the entity as a row of `entities`, the first token, the end, and the row in the document's mentions."""
    entities: Array
    """[E]: rows of the document's entities, in order of appearance."""
    kinds: Array
    """[E]: one more than the index in `KINDS`, or 0 where it is not known."""

    @property
    def sentence_rows(self) -> Array:
        """[T]: each token's sentence, counted among the passage's own."""
        return np.cumsum(np.diff(self.sentences, prepend=self.sentences[0]) > 0)


class _Limits(NamedTuple):
    longest: int
    """A document of at most this many tokens is read whole. Windows are shorter, to save on attention."""
    for_pairs: bool


def kind_of(entity: Entity) -> int:
    kinds = {_KIND_OF[name] for name in map(str.lower, entity.types) if name in _KIND_OF}
    return kinds.pop() if len(kinds) == 1 else 0


def split_passages(encoder: Encoder, documents: Sequence[Document], *, for_pairs: bool = True) -> list[list[Passage]]:
    """Each document's windows. With `for_pairs` they overlap, and those that can hold no fact are left out."""
    runs = [_runs(document) if for_pairs else [range(len(document.sentences))] for document in documents]
    spans = ((each, each.sentences[row]) for each, own in zip(documents, runs, strict=True) for row in chain(*own))
    encodings = iter(
        encoder.tokenizer.encode_batch([each.text[slice(*span)] for each, span in spans], add_special_tokens=False)
    )
    passages: list[list[Passage]] = [[] for _ in documents]
    limits = _Limits(encoder.positions // PADDED_TO * PADDED_TO - 2, for_pairs)
    for document, own, found in zip(documents, runs, passages, strict=True):
        mentions = np.array(document.mentions, np.int64).reshape(-1, 3)
        starts = mentions[:, 1].copy()
        for run in filter(None, own):
            rows = np.arange(*np.searchsorted(starts, [document.sentences[run[0]][0], document.sentences[run[-1]][1]]))
            found += _passages(document, run, list(islice(encodings, len(run))), mentions[rows], rows, limits)
    return passages


def _runs(document: Document) -> list[Sequence[int]]:
    """The sentences worth reading. A long document loses those without a mention, and is cut where many are."""
    if len(document.text) <= _SHORT:
        return [range(len(document.sentences))]
    starts = [start for start, _ in document.sentences]
    kept = np.unique(np.searchsorted(starts, [mention.start for mention in document.mentions], "right") - 1)
    return [run.tolist() for run in np.split(kept, np.flatnonzero(np.diff(kept) > _GAP) + 1)]


def _passages(
    document: Document, run: Sequence[int], encodings: list[Encoding], spans: Array, numbers: Array, limits: _Limits
) -> Iterator[Passage]:
    """`spans` are the mentions in this run of sentences, and `numbers` their rows in the document's."""
    ids, sizes = np.array([token for each in encodings for token in each.ids], np.int64), list(map(len, encodings))
    if not len(ids):
        return
    sentences = np.repeat(run, sizes)
    offsets = np.array([edge for each in encodings for span in each.offsets for edge in span]).reshape(-1, 2)
    offsets += np.repeat([document.sentences[row][0] for row in run], sizes)[:, None]
    opens = np.diff(sentences, prepend=-1) > 0
    shapes = _cases(document.text, offsets) * 2 + opens

    entity, start, end = spans.T
    first = np.searchsorted(offsets[:, 1], start, "right").clip(max=len(ids) - 1)
    last = np.maximum(np.searchsorted(offsets[:, 0], end), first + 1)
    mentions = np.stack([entity, first, last, numbers], axis=1)[np.argsort(first, kind="stable")]
    firsts = mentions[:, 1].copy()

    for low, high in _windows(np.flatnonzero(opens), len(ids), firsts, mentions[:, 0], limits):
        inside = mentions[slice(*np.searchsorted(firsts, [low, high]))].copy()
        rows = {entity: row for row, entity in enumerate(dict.fromkeys(inside[:, 0].tolist()))}
        if limits.for_pairs and len(rows) < 2:
            continue
        entities = np.array(list(rows), np.int64)
        inside[:, 0] = [rows[entity] for entity in inside[:, 0].tolist()]
        inside[:, 1:3] = inside[:, 1:3].clip(max=high) - low
        window = slice(low, high)
        kinds = np.array([kind_of(document.entities[entity]) for entity in rows], np.int64)
        yield Passage(ids[window], shapes[window], sentences[window], offsets[window], inside, entities, kinds)


def _cases(text: str, offsets: Array) -> Array:
    """An uncased encoder is told what it cannot see."""
    pieces = (text[start:end].lstrip() for start, end in offsets.tolist())
    return np.array([piece[:1].isupper() + (len(piece) > 1 and piece.isupper()) for piece in pieces])


def _windows(
    starts: Array, size: int, mention_starts: Array, entities: Array, limits: _Limits
) -> Iterator[tuple[int, int]]:
    """Runs of tokens that begin and end with sentences, except within one that is too long."""
    longest = limits.longest
    window, overlap = (longest + 2) * 5 // 8, (longest + 2) // 8
    if size <= longest and len(set(entities.tolist())) <= MOST_ENTITIES:
        yield 0, size
        return
    edges = np.append(starts, size)
    long = np.flatnonzero(np.diff(edges) > window)
    edges = np.unique(np.concatenate([edges, *(np.arange(edges[row], edges[row + 1], overlap) for row in long)]))
    mentions_before = np.searchsorted(mention_starts, edges).tolist()
    places, low, done = edges.tolist(), 0, 0
    while done < len(places) - 1:
        high = done + 1
        while high + 1 < len(places) and places[high + 1] - places[low] <= window:
            if len(set(entities[mentions_before[low] : mentions_before[high + 1]].tolist())) > MOST_ENTITIES:
                break
            high += 1
        yield places[low], places[high]
        # Neighbouring sentences share a window wherever both fit into one.
        done, earliest, low = high, low + 1, high - 1
        while low > earliest and places[high] - places[low - 1] <= overlap:
            low -= 1
        if not limits.for_pairs or (high + 1 < len(places) and places[high + 1] - places[low] > longest):
            low = high
