"""Where sentences begin. sentencex holds the GIL, so it sees only the text whose punctuation is not plain."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencex
from numba import njit

from tailrex.corpus.characters import SPACE
from tailrex.corpus.stops import find_stops
from tailrex.corpus.text import Text
from tailrex.data import ragged
from tailrex.data.ragged import Array

MAX_SENTENCE = 2000
"""Code points. A longer sentence is cut into pieces."""

_PIECE = re.compile(rf".{{1,{MAX_SENTENCE}}}\Z|.{{1,{MAX_SENTENCE - 1}}}\W|.{{{MAX_SENTENCE}}}")
_segment = partial(sentencex.segment, "en")


@dataclass(frozen=True)
class Sentences:
    cuts: Array
    """Where each begins, then the end of the last. A blank line is a blank sentence."""
    line_starts: Array
    long: int
    """How many were cut into pieces."""

    @classmethod
    def of(cls, text: Text) -> "Sentences":
        stops = find_stops(text)
        abbreviated = _is_abbreviation(stops.word)
        cuts = np.append(text.offsets[0], stops.cut[~abbreviated])
        doubtful = np.zeros(len(cuts) - 1, bool)
        doubtful[(np.cumsum(~abbreviated) - ~abbreviated)[stops.doubtful | abbreviated]] = True
        line_starts = cuts[text.data[cuts - 1] == ord("\n")]
        cuts, _ = _split_further(text, cuts, doubtful, _segment)
        cuts, long = _split_further(text, cuts, np.diff(cuts) > MAX_SENTENCE, _PIECE.findall)
        return cls(cuts, line_starts, long)


@njit(cache=True, nogil=True)
def trimmed(kind: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Spans without the white space around them."""
    starts, ends = starts.copy(), ends.copy()
    for row in range(len(starts)):
        while starts[row] < ends[row] and kind[ends[row] - 1] == SPACE:
            ends[row] -= 1
        while starts[row] < ends[row] and kind[starts[row]] == SPACE:
            starts[row] += 1
    return starts, ends


def _is_abbreviation(words: Array) -> Array:
    """Whether sentencex would ever read on past each word's full stop. It is asked once for each distinct word."""
    numbered = pc.dictionary_encode(words)
    distinct = numbered.dictionary.to_numpy().view("S8")
    opening, stop = b"z 5 ", b". "  # a number before and lower case after, as around a unit
    trial = opening + (stop + opening).join([*distinct.tolist(), b""])
    ends = np.cumsum(_sizes(_segment(trial.decode())))
    ignored = ~np.isin(np.cumsum(np.strings.str_len(distinct) + len(opening + stop)), ends)
    return (ignored & (distinct != b""))[numbered.indices.to_numpy()]


def _split_further(text: Text, cuts: Array, chosen: Array, split: Callable[[str], list[str]]) -> tuple[Array, int]:
    """With the cuts that `split` makes in the chosen stretches, and the number of those in which it made any."""
    starts, ends = cuts[:-1][chosen], cuts[1:][chosen]
    if not len(starts):
        return cuts, 0
    ends -= text.data[ends - 1] == ord("\n")
    parts = list(map(split, text.strings(starts, ends).to_pylist()))
    counts = np.fromiter(map(len, parts), np.int64, len(parts))
    offsets, firsts = ragged.offsets_of(_sizes(list(chain.from_iterable(parts)))), ragged.offsets_of(counts)[:-1]
    added = np.delete(offsets[:-1] + np.repeat(starts - offsets[firsts], counts), firsts)
    return np.sort(np.append(cuts, added), kind="stable"), int((counts > 1).sum())


def _sizes(strings: list[str]) -> Array:
    return pc.binary_length(pa.array(strings, pa.large_string())).to_numpy()
