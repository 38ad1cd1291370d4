"""The stage that finds one batch's sentences, mentions and pairs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numba import njit

from tailrex.corpus.characters import LOWER
from tailrex.corpus.mentions import UNTAGGED, find_matches
from tailrex.corpus.names import Names
from tailrex.corpus.pairs import closest_pairs, code_point_spans
from tailrex.corpus.resolve import Links, resolve
from tailrex.corpus.sentences import Sentences, trimmed
from tailrex.corpus.tags import Tagging
from tailrex.corpus.tally import Counts
from tailrex.corpus.text import Text
from tailrex.corpus.verdicts import CROWDED, KEPT
from tailrex.corpus.words import Words, hash_words
from tailrex.data import ragged
from tailrex.data.matching import pair_keys
from tailrex.data.ragged import Array
from tailrex.kernels.octets import holds

MAX_MENTIONS = 40
"""A sentence with more is a list or a table, and would give pairs by the thousand."""


@dataclass(frozen=True)
class Found:
    """What one batch holds."""

    instances: pa.Table
    """The pair's `key`, the `sentence` as a row of `texts`, its `digest`, and the spans `head` and `tail`.

    The head is the lower entity. A span is two int32 in one int64, which halves the work of grouping.
    """
    texts: pa.LargeStringArray
    """The sentences that hold a pair."""
    documents: pa.StringArray
    sample: pa.LargeStringArray
    counts: Counts


class Scanner:
    """`stride` says which sentences go into the sample: every so many, or none for 0."""

    records = (Found, Counts)
    device = None

    def __init__(self, names: Names, links: Links, words: Words, tagging: Tagging | None, stride: int = 0) -> None:
        self._names, self._links, self._words = names.within(words), links, words
        self._tagging, self._stride = tagging, stride
        if tagging:
            self._names = self._names.with_tags(tagging.entities, tagging.names)
            self._tagged_forms = self._names.number(tagging.names)
            self._links = np.pad(links[0], (0, len(tagging.entities)), "edge"), links[1]

    def start(self) -> "Scanner":
        return self

    def __call__(self, batch: pa.Table) -> Found:
        names, text = self._names, Text.of(batch["text"])
        tagged = self._tagging.locate(batch, text, names, self._tagged_forms) if self._tagging else UNTAGGED
        matches = find_matches(text, names, self._words, tagged)
        split = Sentences.of(text)
        cuts = _cuts_outside_names(text.data, text.kind, split.cuts, matches.start, matches.end)
        sentence = _passed(cuts, matches.start) - 1
        # Counted before shared names are settled, so that the graph has no say in which sentences stay.
        named = (matches.verdict == KEPT) & (names.is_name(matches.form) | matches.tagged)
        crowded = np.bincount(sentence[named], minlength=len(cuts)) > MAX_MENTIONS
        matches.verdict[(matches.verdict == KEPT) & crowded[sentence]] = CROWDED
        document, line = _passed(text.offsets, matches.start), _passed(split.line_starts, matches.start)
        entity = resolve(matches, document, line, sentence, names, self._links)

        starts, ends = trimmed(text.kind, cuts)
        filled = np.flatnonzero(ends > starts)
        sampled = filled[:: self._stride] if self._stride else filled[:0]
        totals = {
            "documents": len(batch),
            "sentences": len(filled),
            "long_sentences_cut": split.long,
            "crowded_sentences_dropped": int(crowded.sum()),
        }
        if self._tagging:
            totals["tagged_spans_overlapped"] = len(tagged.form) - int(matches.tagged.sum())
        counts = Counts.of(names, matches, entity, **totals)

        kept = entity >= 0
        sentence, entity = sentence[kept], entity[kept]
        spans = code_point_spans(text.data, starts[sentence], matches.start[kept], matches.end[kept])
        pairs = closest_pairs(ragged.offsets_of(np.bincount(sentence)), entity, spans)
        used, row = np.unique(sentence[pairs[:, 0]], return_inverse=True)
        texts = text.strings(starts[used], ends[used])
        columns = [pair_keys(*entity[pairs].T), row, hash_words(texts)[row], *spans.view(np.int64)[pairs.T, 0]]
        return Found(
            instances=pa.table(columns, ["key", "sentence", "digest", "head", "tail"]),
            texts=texts,
            documents=batch["id"].take(_passed(text.offsets, cuts[used]) - 1).combine_chunks(),
            sample=text.strings(starts[sampled], ends[sampled]),
            counts=counts,
        )


@njit(cache=True, nogil=True)
def _passed(marks: Array, places: Array) -> Array:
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
