"""Random changes to a training document that leave its facts as they are."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tailrex.data.documents import VALUE_KINDS, Document, Mention

Edit = tuple[int, int, str]

_NAME_WORD = re.compile(r"\b[A-Z][^\W\d]{2,}\b")
_COMMON = 4
"""A word in this many documents may say what a thing is, as "University" and "Mary" do."""


def edited(document: Document, edits: Sequence[Edit]) -> Document:
    """Each edit replaces a span. They are in order, and none crosses the edge of a mention or a sentence."""
    pieces, done = [], 0
    for start, end, text in edits:
        pieces += [document.text[done:start], text]
        done = end
    ends = np.array([end for _, end, _ in edits], np.int64)
    shifts = np.cumsum([0, *(len(text) - (end - start) for start, end, text in edits)])

    def moved(spans: Iterable[Sequence[int]]) -> list[list[int]]:
        places = np.array(list(spans), np.int64).reshape(-1, 2)
        return (places + shifts[np.searchsorted(ends, places, "right")]).tolist()

    spans = moved(mention[1:] for mention in document.mentions)
    return replace(
        document,
        text="".join(pieces) + document.text[done:],
        sentences=[(start, end) for start, end in moved(document.sentences)],
        mentions=[Mention(mention.entity, *span) for mention, span in zip(document.mentions, spans, strict=True)],
    )


class NameSwapper:
    """Swaps the rare words of names for others of the same type, so that a reader cannot answer from memory."""

    def __init__(self, documents: Sequence[Document]) -> None:
        words = [_name_words(document) for document in documents]
        self._counts = Counter(word for each in words for word in each)
        pools = defaultdict(set)
        for word, types in (item for each in words for item in each.items() if self._counts[item[0]] < _COMMON):
            pools[types].add(word)
        self._pools = {types: sorted(pool) for types, pool in pools.items()}

    def __call__(self, document: Document, rng: np.random.Generator) -> Document:
        swaps = {
            word: pool[rng.integers(len(pool))]
            for word, types in _name_words(document).items()
            if self._counts[word] < _COMMON and (pool := self._pools.get(types))
        }
        found = _NAME_WORD.finditer(document.text)
        return edited(document, [(*word.span(), swaps[word[0]]) for word in found if word[0] in swaps])


def _name_words(document: Document) -> dict[str, tuple[str, ...]]:
    return {
        word: types[:1]
        for entity, start, end in document.mentions
        if not is_value(types := document.entities[entity].types)
        for word in _NAME_WORD.findall(document.text, start, end)
    }


def is_value(types: tuple[str, ...]) -> bool:
    return bool(types) and types[0] in VALUE_KINDS


def without_types(document: Document, share: float, rng: np.random.Generator) -> Document:
    entities = [
        each if is_value(each.types) or rng.random() >= share else each._replace(types=()) for each in document.entities
    ]
    return replace(document, entities=entities)


def only_mentions_of(document: Document, entities: Iterable[int]) -> Document:
    kept = set(entities)
    return replace(document, mentions=[mention for mention in document.mentions if mention.entity in kept])


def recased(document: Document, upper: bool) -> Document:
    text = document.text.upper() if upper else document.text.lower()
    return replace(document, text=text) if len(text) == len(document.text) else document
