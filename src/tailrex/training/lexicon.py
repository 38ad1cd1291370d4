"""From texts to each token's word and role, with one look-up for both."""

from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tailrex.data import ragged
from tailrex.data.parallel import in_parallel
from tailrex.data.ragged import Array
from tailrex.embeddings.vocabulary import UNKNOWN, Vocabulary, character_tables
from tailrex.kernels import tokens as kernel
from tailrex.training.wording import role_words

_BYTES_AT_ONCE = 2**18
"""Reading takes several times the memory that is kept, and a part of this size stays in the cache."""
_tables: WeakKeyDictionary[Vocabulary, tuple[Array, ...]] = WeakKeyDictionary()


class Tokenised(NamedTuple):
    words: Array
    """[T]: ids in the vocabulary."""
    roles: Array
    """[T]: the letters that `wording` reads."""
    starts: Array
    """[texts + 1]: each text's first token."""
    marks: Array
    """[N, 4]: the tokens of each instance's two mentions."""


def tokenised(vocabulary: Vocabulary, data: Array, offsets: Array, sentence: Array, spans: Array) -> Tokenised:
    """Texts are given as by `bytes_of`, and instances as in `Bags`."""
    tables = _tables.get(vocabulary) or _tables.setdefault(vocabulary, _merged(vocabulary))
    if len(data) <= _BYTES_AT_ONCE:
        return Tokenised(*kernel.read(data, offsets, sentence, spans, *tables))
    order = np.argsort(sentence, kind="stable")
    texts = np.unique(np.append(np.searchsorted(offsets, np.arange(0, offsets[-1], _BYTES_AT_ONCE)), 0))
    texts = np.append(texts, len(offsets) - 1)
    instances = np.searchsorted(sentence[order], texts)

    def read(part: tuple[tuple[int, int], tuple[int, int]]) -> tuple[Array, ...]:
        (first, end), own = part[0], order[slice(*part[1])]
        return kernel.read(data, offsets[first : end + 1], sentence[own] - first, spans[own], *tables)

    parts = zip(pairwise(texts), pairwise(instances), strict=True)
    words, roles, starts, own_marks = zip(*in_parallel(read, parts), strict=True)
    marks, lengths = np.empty_like(spans), np.concatenate([np.diff(each) for each in starts])
    marks[order] = np.concatenate(own_marks)
    return Tokenised(np.concatenate(words), np.concatenate(roles), ragged.offsets_of(lengths), marks)


def _merged(vocabulary: Vocabulary) -> tuple[Array, ...]:
    """The tables of `kernel.read`."""
    listed, letters = role_words()
    hashes = np.concatenate([vocabulary.hashes, listed.hashes])
    role_ids = listed.known_ids(hashes)
    by_word = np.stack([vocabulary.known_ids(hashes), np.where(role_ids, letters[role_ids], 0)], axis=1)
    unknown = UNKNOWN + np.arange(kernel.DIGIT + 1)
    labels = np.concatenate([np.stack([unknown, letters[unknown]], axis=1), [[0, 0]], by_word])
    return *character_tables(), *kernel.hash_table(hashes), labels.astype(np.int32)
