"""Documents as tokens, in windows of whole sentences that an encoder can take."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer

from tailrex.data.documents import KINDS, Document, Entity
from tailrex.data.ragged import Array

LONGEST = 510
"""A document of at most this many tokens is read whole."""
WINDOW = 320
OVERLAP = 64
MOST_ENTITIES = 48
"""A window ends early at this many, since its pairs grow with the square."""
SHAPES = 6
"""Lower case, capitalised or in capitals; each at the start of a sentence or not."""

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


def kind_of(entity: Entity) -> int:
    kinds = {_KIND_OF[name] for name in map(str.lower, entity.types) if name in _KIND_OF}
    return kinds.pop() if len(kinds) == 1 else 0


def split_passages(
    tokenizer: Tokenizer, documents: Sequence[Document], *, for_pairs: bool = True
) -> list[list[Passage]]:
    """Each document's windows. With `for_pairs` they overlap, and those that can hold no fact are left out."""
    sentences = [document.text[start:end] for document in documents for start, end in document.sentences]
    encodings = iter(tokenizer.encode_batch(sentences, add_special_tokens=False))
    return [
        list(_passages(document, [next(encodings) for _ in document.sentences], for_pairs)) for document in documents
    ]


def _passages(document: Document, encodings: list[Encoding], for_pairs: bool) -> Iterator[Passage]:
    ids = np.array([token for each in encodings for token in each.ids], np.int64)
    if not len(ids):
        return
    sentences = np.repeat(np.arange(len(encodings)), [len(each) for each in encodings])
    offsets = np.array([edge for each in encodings for span in each.offsets for edge in span]).reshape(-1, 2)
    offsets += np.array([start for start, _ in document.sentences])[sentences, None]
    opens = np.diff(sentences, prepend=-1) > 0
    shapes = _cases(document.text, offsets) * 2 + opens

    entity, start, end = np.array(document.mentions, np.int64).reshape(-1, 3).T
    first = np.searchsorted(offsets[:, 1], start, "right").clip(max=len(ids) - 1)
    last = np.maximum(np.searchsorted(offsets[:, 0], end), first + 1)
    mentions = np.stack([entity, first, last, np.arange(len(entity))], axis=1)[np.argsort(first, kind="stable")]
    firsts = mentions[:, 1].copy()
    kinds = np.array([kind_of(each) for each in document.entities], np.int64)

    for low, high in _windows(np.flatnonzero(opens), len(ids), firsts, mentions[:, 0], for_pairs):
        inside = mentions[slice(*np.searchsorted(firsts, [low, high]))].copy()
        rows = {entity: row for row, entity in enumerate(dict.fromkeys(inside[:, 0].tolist()))}
        if for_pairs and len(rows) < 2:
            continue
        entities = np.array(list(rows), np.int64)
        inside[:, 0] = [rows[entity] for entity in inside[:, 0].tolist()]
        inside[:, 1:3] = inside[:, 1:3].clip(max=high) - low
        window = slice(low, high)
        yield Passage(
            ids[window], shapes[window], sentences[window], offsets[window], inside, entities, kinds[entities]
        )


def _cases(text: str, offsets: Array) -> Array:
    """An uncased encoder is told what it cannot see."""
    pieces = (text[start:end].lstrip() for start, end in offsets.tolist())
    return np.array([piece[:1].isupper() + (len(piece) > 1 and piece.isupper()) for piece in pieces])


def _windows(
    starts: Array, size: int, mention_starts: Array, entities: Array, overlap: bool
) -> Iterator[tuple[int, int]]:
    """Runs of tokens that begin and end with sentences, except within one that is too long."""
    if size <= LONGEST and len(set(entities.tolist())) <= MOST_ENTITIES:
        yield 0, size
        return
    edges = np.append(starts, size)
    long = np.flatnonzero(np.diff(edges) > WINDOW)
    edges = np.unique(np.concatenate([edges, *(np.arange(edges[row], edges[row + 1], OVERLAP) for row in long)]))
    mentions_before = np.searchsorted(mention_starts, edges).tolist()
    places, low, done = edges.tolist(), 0, 0
    while done < len(places) - 1:
        high = done + 1
        while high + 1 < len(places) and places[high + 1] - places[low] <= WINDOW:
            if len(set(entities[mentions_before[low] : mentions_before[high + 1]].tolist())) > MOST_ENTITIES:
                break
            high += 1
        yield places[low], places[high]
        # Neighbouring sentences share a window wherever both fit into one.
        done, earliest, low = high, low + 1, high - 1
        while low > earliest and places[high] - places[low - 1] <= OVERLAP:
            low -= 1
        if not overlap or (high + 1 < len(places) and places[high + 1] - places[low] > LONGEST):
            low = high
