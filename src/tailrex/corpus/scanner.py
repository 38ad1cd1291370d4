"""The stage that finds one batch's sentences, mentions and pairs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tailrex.corpus.locator import locate, passed
from tailrex.corpus.mentions import UNTAGGED
from tailrex.corpus.names import Names
from tailrex.corpus.pairs import closest_pairs, code_point_spans
from tailrex.corpus.resolve import Links
from tailrex.corpus.tags import Tagging
from tailrex.corpus.tally import Counts
from tailrex.corpus.text import Text
from tailrex.corpus.view import View
from tailrex.corpus.words import Words, hash_words
from tailrex.data import ragged
from tailrex.data.matching import pair_keys
from tailrex.data.ragged import Array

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
    starts: Array
    """Of those sentences, in code points of their documents."""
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
            known = self._names.look_up(tagging.names)
            self._names = self._names.with_tags(tagging.entities, tagging.names)
            is_known = (known >= 0) & self._names.is_name(known)
            self._tagged_forms = np.where(is_known, known, self._names.number(tagging.names))
            self._links = np.pad(links[0], (0, len(tagging.entities)), "edge"), links[1]

    def start(self) -> "Scanner":
        return self

    def __call__(self, batch: pa.Table) -> Found:
        names, text = self._names, Text.of(batch["text"])
        tagged = self._tagging.locate(batch, text, names, self._tagged_forms) if self._tagging else UNTAGGED
        starts, ends, matches, (first, last), sentence, entity, long, crowded = locate(
            View.of(text), names, self._links, self._words, tagged, MAX_MENTIONS
        )
        filled = np.flatnonzero(ends > starts)
        sampled = filled[:: self._stride] if self._stride else filled[:0]
        totals = {
            "documents": len(batch),
            "sentences": len(filled),
            "long_sentences_cut": long,
            "crowded_sentences_dropped": crowded,
        }
        if self._tagging:
            totals["tagged_spans_overlapped"] = len(tagged.form) - int(matches.tagged.sum())
        counts = Counts.of(names, matches, entity, **totals)

        kept = entity >= 0
        sentence, entity = sentence[kept], entity[kept]
        spans = code_point_spans(text.data, starts[sentence], first[kept], last[kept])
        pairs = closest_pairs(ragged.offsets_of(np.bincount(sentence)), entity, spans)
        used, row = np.unique(sentence[pairs[:, 0]], return_inverse=True)
        texts = text.strings(starts[used], ends[used])
        columns = [pair_keys(*entity[pairs].T), row, hash_words(texts)[row], *spans.view(np.int64)[pairs.T, 0]]
        document = passed(text.offsets, starts[used]) - 1
        return Found(
            instances=pa.table(columns, ["key", "sentence", "digest", "head", "tail"]),
            texts=texts,
            documents=batch["id"].take(document).combine_chunks(),
            starts=code_point_spans(text.data, text.offsets[document], starts[used], ends[used])[:, 0],
            sample=text.strings(starts[sampled], ends[sampled]),
            counts=counts,
        )
