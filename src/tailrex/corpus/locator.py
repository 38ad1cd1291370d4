"""The sentences of some documents, and the entity that each name in them stands for."""

from typing import NamedTuple

import numpy as np
from numba import njit

from tailrex.corpus.characters import LOWER
from tailrex.corpus.mentions import UNTAGGED, Matches, Tagged, find_matches
from tailrex.corpus.names import Names
from tailrex.corpus.resolve import Links, resolve
from tailrex.corpus.sentences import Sentences, trimmed
from tailrex.corpus.verdicts import CROWDED, KEPT
from tailrex.corpus.view import View
from tailrex.corpus.words import Words
from tailrex.data.ragged import Array
from tailrex.kernels.octets import holds


class Located(NamedTuple):
    """Positions are bytes of the text as it is written, except those in `matches`."""

    starts: Array
    """Of each sentence, like `ends`. A blank line is an empty sentence."""
    ends: Array
    matches: Matches
    spans: tuple[Array, Array]
    """Of each match, like `sentence` and `entity`."""
    sentence: Array
    entity: Array
    """Negative where the match has none."""
    long_sentences: int
    crowded_sentences: int


def locate(
    view: View, names: Names, links: Links, words: Words, tagged: Tagged = UNTAGGED, max_mentions: float = np.inf
) -> Located:
    """A sentence with more than `max_mentions` loses them all."""
    text, matches = view.plain, find_matches(view, names, words, tagged)
    split = Sentences.of(text)
    cuts = _cuts_outside_names(text.data, text.kind, split.cuts, matches.start, matches.end)
    sentence = passed(cuts, matches.start) - 1
    # Counted before shared names are settled, so that the graph has no say in which sentences stay.
    named = (matches.verdict == KEPT) & (names.is_name(matches.form) | matches.tagged)
    crowded = np.bincount(sentence[named], minlength=len(cuts)) > max_mentions
    matches.verdict[(matches.verdict == KEPT) & crowded[sentence]] = CROWDED
    document, line = passed(text.offsets, matches.start), passed(split.line_starts, matches.start)
    entity = resolve(matches, document, line, sentence, names, links)
    spans = view.written_spans(matches.start, matches.end)
    return Located(*_written_sentences(view, cuts), matches, spans, sentence, entity, split.long, int(crowded.sum()))


def _written_sentences(view: View, cuts: Array) -> tuple[Array, Array]:
    """Each keeps the tags and citation marks that touch it."""
    first, last = trimmed(view.plain.kind, cuts[:-1], cuts[1:])
    starts, ends = view.to_written(first, after_removed=False), view.to_written(last, after_removed=True)
    ends = np.where(first < last, ends, starts)
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return trimmed(view.written.kind, starts, np.maximum(starts, ends))


@njit(cache=True, nogil=True)
def passed(marks: Array, places: Array) -> Array:
    """How many marks are at or before each place. Both are in order."""
    counts, count = np.empty(len(places), np.int64), 0
    for row, place in enumerate(places):
        while count < len(marks) and marks[count] <= place:
            count += 1
        counts[row] = count
    return counts


@njit(cache=True, nogil=True)
def _cuts_outside_names(data: Array, kind: Array, cuts: Array, starts: Array, ends: Array) -> Array:
    """The splitter knows no names, and cuts inside "Panic! at the Disco" and after "Yahoo!"."""
    kept, count, row, covered_until = np.empty_like(cuts), 0, 0, 0
    for cut in cuts:
        while row < len(starts) and starts[row] < cut:
            end, row = ends[row], row + 1
            covered_until = end + 2 * (holds(data, end - 1, ".!?") and holds(data, end, " ") and kind[end + 1] == LOWER)
        kept[count] = cut
        count += cut >= covered_until
    return kept[:count]
