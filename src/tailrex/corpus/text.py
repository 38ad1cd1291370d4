"""A batch of documents as one UTF-8 buffer, with the places where its sentences begin."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencex
from numba import njit

from tailrex.data import scripts
from tailrex.data.ragged import Array

BATCH_BYTES = 8 << 20
MAX_SENTENCE = 2000
"""Code points. A longer sentence is cut into pieces."""

# Kinds of character. Those from LOWER up make words that end only at a boundary.
OTHER, SPACE, QUOTE, UNSPACED, LOWER, UPPER, DIGIT, CASELESS = range(8)

_MARGIN = "\n" * 8  # lets every rule look a few bytes to either side
_PIECE = re.compile(rf".{{1,{MAX_SENTENCE}}}\Z|.{{1,{MAX_SENTENCE - 1}}}\W|.{{{MAX_SENTENCE}}}")
# Also Tibetan, half-width kana, and Hangul, which joins particles to its names.
_UNSPACED = (*scripts.UNSPACED, *scripts.CJK_SIGNS, (0x0F00, 0x1000), (0xFF66, 0xFFA0), (0xAC00, 0xD7A4))


@dataclass(frozen=True)
class Text:
    """Every position here is a byte offset into `data`."""

    data: Array
    kind: Array
    """For each byte, the kind of the character that it belongs to."""
    cuts: Array
    """Where each sentence begins, then the end of the buffer. Line breaks count as blank sentences."""
    line_starts: Array
    document_starts: Array
    long_sentences: int

    @classmethod
    def from_documents(cls, texts: list[str]) -> "Text":
        parts, lines, documents, long_sentences = [_MARGIN], [], [], 0
        for text in texts:
            documents.append(len(parts))
            for line in text.split("\n"):
                lines.append(len(parts))
                sentences = sentencex.segment("en", line) if line else []
                if len(line) > MAX_SENTENCE:
                    long_sentences += sum(len(sentence) > MAX_SENTENCE for sentence in sentences)
                    sentences = [piece for sentence in sentences for piece in _pieces(sentence)]
                parts += sentences
                parts.append("\n")
        parts.append(_MARGIN)
        _, offsets, buffer = pa.array(parts, pa.large_string()).buffers()
        cuts = np.frombuffer(offsets, np.int64, len(parts) + 1)
        data = np.frombuffer(buffer, np.uint8, cuts[-1])
        return cls(data, _classify(data, _kinds()), cuts, cuts[lines], cuts[documents], long_sentences)

    def sentences(self, cuts: Array) -> pa.LargeStringArray:
        """The text between each two cuts, without the white space around it."""
        slices = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), pa.py_buffer(self.data))
        return pc.utf8_trim_whitespace(slices)

    def holds(self, positions: Array, characters: bytes) -> Array:
        """Whether the byte at each position is one of the given ASCII characters."""
        table = np.zeros(256, bool)
        table[list(characters)] = True
        return table[self.data[positions]]


def batches(documents: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same documents in batches of about `BATCH_BYTES`, so that no result depends on how they arrived."""
    waiting: list[pa.Table] = []
    size = 0
    for table in documents:
        start = 0
        for row, length in enumerate(pc.binary_length(table["text"]).to_pylist()):
            size += length
            if size >= BATCH_BYTES:
                yield pa.concat_tables([*waiting, table[start : row + 1]])
                waiting, size, start = [], 0, row + 1
        if start < len(table):
            waiting.append(table[start:])
    if waiting:
        yield pa.concat_tables(waiting)


def _pieces(sentence: str) -> list[str]:
    return [sentence] if len(sentence) <= MAX_SENTENCE else _PIECE.findall(sentence)


@cache
def _kinds() -> Array:
    """The kind of each code point of the basic plane."""
    characters = [chr(point) for point in range(0x10000)]
    category = np.array([unicodedata.category(character) for character in characters])
    kinds = np.full(len(characters), OTHER, np.uint8)
    kinds[np.isin(category, ["Lo", "Lm", "Mn", "Mc"])] = CASELESS
    kinds[category == "Ll"] = LOWER
    kinds[np.isin(category, ["Lu", "Lt"])] = UPPER
    kinds[category == "Nd"] = DIGIT
    kinds[[character.isspace() for character in characters]] = SPACE
    kinds[[ord(character) for character in "\"'*_`‘’“”„«»「」『』《》"]] = QUOTE
    for first, last in _UNSPACED:
        kinds[first:last][kinds[first:last] == CASELESS] = UNSPACED
    return kinds


@njit(cache=True, nogil=True)
def _classify(data: Array, kinds: Array) -> Array:
    kind = np.empty(len(data), np.uint8)
    for at in range(len(data)):
        byte = data[at]
        if byte < 0x80:
            kind[at] = kinds[byte]
        elif byte < 0xC0:
            kind[at] = kind[at - 1]
        elif byte < 0xE0:
            kind[at] = kinds[(byte & 0x1F) << 6 | data[at + 1] & 0x3F]
        elif byte < 0xF0:
            kind[at] = kinds[(byte & 0x0F) << 12 | (data[at + 1] & 0x3F) << 6 | data[at + 2] & 0x3F]
        else:  # emoji and rare Han, neither of which continues a word
            kind[at] = UNSPACED
    return kind
