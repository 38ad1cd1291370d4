"""Tokens, and the words that a model knows."""

import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from tailrex.corpus.words import hash_words
from tailrex.data.ragged import Array
from tailrex.data.scripts import UNSPACED
from tailrex.data.tables import bytes_of
from tailrex.kernels import tokens as kernel
from tailrex.kernels.octets import hash_spans
from tailrex.kernels.windows import TAIL_MASK

UNKNOWN = TAIL_MASK
"""A word outside the vocabulary gets this id plus the kind of its first character."""
RESERVED = UNKNOWN + kernel.DIGIT + 1
_TOKENS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Tokens:
    """The T tokens of some texts."""

    texts: pa.Array
    hashes: Array
    """[T], of the lower-cased token."""
    spans: Array
    """[T, 2], in code points of the text."""
    shapes: Array
    """[T]: the kind of the first character."""
    starts: Array
    """[texts + 1]: each text's first token."""

    @classmethod
    def of(cls, texts: pa.Array) -> "Tokens":
        return cls(texts, *kernel.split(*bytes_of(texts), *character_tables()))

    def surfaces(self, tokens: Array) -> list[str]:
        """The given tokens as written."""
        texts = self.texts.take(np.searchsorted(self.starts, tokens, side="right") - 1).to_pylist()
        return [text[start:end] for text, (start, end) in zip(texts, self.spans[tokens].tolist(), strict=True)]


class Vocabulary:
    """Words by falling frequency. Their ids start at `RESERVED`, and letter case does not tell them apart."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.hashes = Tokens.of(pa.array(words, pa.large_string())).hashes.copy()
        self._table = kernel.hash_table(self.hashes)

    @classmethod
    def of(cls, tokens: Tokens, min_count: int, limit: int) -> "Vocabulary":
        counted = pa.array(tokens.hashes).value_counts()
        counts = counted.field("counts").to_numpy()
        order = np.argsort(-counts, kind="stable")[: min(limit, np.count_nonzero(counts >= min_count))]
        table = kernel.hash_table(counted.field("values").to_numpy()[order])
        example = np.zeros(len(order) + 1, np.int64)
        for start in range(0, len(tokens.hashes), _TOKENS_AT_ONCE):
            found = kernel.look_up(*table, tokens.hashes[start : start + _TOKENS_AT_ONCE])
            example[found] = np.arange(start, start + len(found))
        lower = dict(enumerate(character_tables()[1].tolist()))  # str.lower could change a word's length and hash
        return cls([word.translate(lower) for word in tokens.surfaces(example[:-1])])

    def __len__(self) -> int:
        return RESERVED + len(self.words)

    def ids(self, tokens: Tokens) -> Array:
        ids = self.known_ids(tokens.hashes)
        np.copyto(ids, tokens.shapes + UNKNOWN, where=ids == 0)
        return ids

    def known_ids(self, hashes: Array) -> Array:
        """The id of each hashed word, or 0."""
        ids = kernel.look_up(*self._table, hashes)
        ids += RESERVED
        ids *= ids >= RESERVED
        return ids


class Index:
    """Numbers distinct strings from 1, and any other 0. A query takes no longer for there being many."""

    def __init__(self, strings: pa.Array) -> None:
        self._table = kernel.hash_table(hash_words(strings).view(np.uint64))

    def numbers(self, data: Array, offsets: Array) -> Array:
        """Of strings as `bytes_of` gives them."""
        hashes = hash_spans(data, offsets[:-1], offsets[1:])
        return np.add(kernel.look_up(*self._table, hashes), 1, dtype=np.int64)


@cache
def character_tables() -> tuple[Array, Array]:
    """The kind and the lower case of each character of the basic plane."""
    kind_of = {"Lu": kernel.CAPITAL, "Lt": kernel.CAPITAL, "Nd": kernel.DIGIT}
    kind_of_class = {"Z": kernel.SPACE, "C": kernel.SPACE, "P": kernel.ALONE, "S": kernel.ALONE}
    categories = map(unicodedata.category, map(chr, range(kernel.PLANE)))
    kinds = np.array([kind_of.get(name, kind_of_class.get(name[0], kernel.LETTER)) for name in categories], np.uint8)
    for start, end in UNSPACED:
        kinds[start:end] = kernel.ALONE
    lower = np.arange(kernel.PLANE, dtype=np.int32)
    capitals = np.flatnonzero(kinds == kernel.CAPITAL)
    lower[capitals] = [ord(chr(point).lower()[0]) for point in capitals]
    return kinds, lower
