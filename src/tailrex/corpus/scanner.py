"""The stage that finds one batch's sentences, mentions and pairs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.mentions import CROWDED, KEPT, UNTAGGED, Matches, find_matches
from tailrex.corpus.names import Names
from tailrex.corpus.pairs import closest_pairs, code_point_spans
from tailrex.corpus.resolve import Links, links_of, resolve
from tailrex.corpus.tags import Tagging
from tailrex.corpus.tally import Counts
from tailrex.corpus.text import LOWER, Text
from tailrex.corpus.words import Words, hash_words
from tailrex.data import ragged
from tailrex.data.matching import pair_keys
from tailrex.data.ragged import Array
from tailrex.data.tables import SPAN_COLUMNS

MAX_MENTIONS = 40
"""A sentence with more is a list or a table, and would give pairs by the thousand."""


@dataclass(frozen=True)
class Found:
    """What one batch holds."""

    instances: pa.Table
    """The pair's `key`, the `sentence` as a row of `texts`, its `digest`, and the spans with the lower entity first."""
    texts: pa.LargeStringArray
    """The sentences that hold a pair."""
    documents: pa.StringArray
    sample: pa.LargeStringArray
    counts: Counts


class Scanner:
    """`stride` says which sentences go into the sample: every so many, or none for 0."""

    def __init__(self, names: Names, links: Links, words: Words, tagging: Tagging | None, stride: int = 0) -> None:
        self._names, self._links, self._words = names.within(words), links, words
        self._tagging, self._stride = tagging, stride
        if tagging:
            self._names = self._names.with_tags(tagging.entities, tagging.names)
            self._tagged_forms = self._names.number(tagging.names)
            self._links = np.pad(links[0], (0, len(tagging.entities)), "edge"), links[1]

    def __call__(self, batch: pa.Table) -> Found:
        names, text = self._names, Text.from_documents(batch["text"].to_pylist())
        tagged = self._tagging.locate(batch, text, names, self._tagged_forms) if self._tagging else UNTAGGED
        matches = find_matches(text, names, self._words, tagged)
        cuts = _cuts_outside_names(text, matches)
        sentence = np.searchsorted(cuts, matches.start, side="right") - 1
        # Counted before shared names are settled, so that the graph has no say in which sentences stay.
        named = (matches.verdict == KEPT) & (names.is_name(matches.form) | matches.tagged)
        crowded = np.bincount(sentence[named], minlength=len(cuts)) > MAX_MENTIONS
        matches.verdict[(matches.verdict == KEPT) & crowded[sentence]] = CROWDED
        entity = resolve(matches, text, sentence, names, self._links)

        sentences = text.sentences(cuts)
        filled = np.flatnonzero(pc.binary_length(sentences).to_numpy())
        totals = {
            "documents": len(batch),
            "sentences": len(filled),
            "long_sentences_cut": text.long_sentences,
            "crowded_sentences_dropped": int(crowded.sum()),
        }
        if self._tagging:
            totals["tagged_spans_overlapped"] = len(tagged.form) - int(matches.tagged.sum())
        counts = Counts.of(names, matches, entity, **totals)

        kept = entity >= 0
        sentence, entity = sentence[kept], entity[kept]
        spans = code_point_spans(text.data, text.kind, cuts[sentence], matches.start[kept], matches.end[kept])
        pairs = closest_pairs(ragged.offsets_of(np.bincount(sentence)), entity, spans)
        used, row = np.unique(sentence[pairs[:, 0]], return_inverse=True)
        texts = sentences.take(used)
        columns = [pair_keys(*entity[pairs].T), row, hash_words(texts)[row], *spans[pairs].reshape(-1, 4).T]
        return Found(
            instances=pa.table(columns, ["key", "sentence", "digest", *SPAN_COLUMNS]),
            texts=texts,
            documents=batch["id"].take(np.searchsorted(text.document_starts, cuts[used], "right") - 1).combine_chunks(),
            sample=sentences.take(filled[:: self._stride] if self._stride else filled[:0]),
            counts=counts,
        )


@dataclass(frozen=True)
class ScanStage:
    """What a worker builds its `Scanner` from."""

    entities: pa.Table
    triples: pa.Table
    words: Words
    tagging: Tagging | None
    stride: int

    records = (Found, Counts)
    device = None

    def start(self) -> Scanner:
        names = Names(self.entities)
        return Scanner(names, links_of(names, self.entities, self.triples), self.words, self.tagging, self.stride)


def _cuts_outside_names(text: Text, matches: Matches) -> Array:
    """The splitter knows no names, and cuts inside "Panic! at the Disco" and after "Yahoo!"."""
    goes_on = (
        text.holds(matches.end - 1, b".!?") & text.holds(matches.end, b" ") & (text.kind[matches.end + 1] == LOWER)
    )
    covered_until = np.append(0, matches.end + 2 * goes_on)
    return text.cuts[text.cuts >= covered_until[np.searchsorted(matches.start, text.cuts)]]
