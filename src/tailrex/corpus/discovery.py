"""Candidate pairs for extraction, among known entities and those that a tagger finds."""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.names import Names
from tailrex.corpus.ner import Tagger, load_tagger
from tailrex.corpus.resolve import links_of
from tailrex.corpus.scan import MAX_BAG, Grouping, Scan, shard_documents
from tailrex.corpus.scanner import Scanner
from tailrex.corpus.tags import Tags
from tailrex.corpus.text import Text
from tailrex.corpus.words import Usage, Words
from tailrex.data.bags import Bags
from tailrex.progress import log
from tailrex.shards.workspace import Workspace


class Discovery(NamedTuple):
    candidates: Bags
    new: pa.Array | None
    """The ids of the entities that only a tagger gave, or None if there was no tagger."""

    def marked(self, facts: pa.Table) -> pa.Table:
        return mark_new(facts, self.new)


class Discoverer:
    """Finds pairs in a few texts, in memory. It builds the name matcher once, and threads may share it.

    Without `words`, only the fixed lists say which are ordinary, so that no text's mentions depend on another text.
    """

    def __init__(
        self,
        entities: pa.Table,
        known: pa.Table,
        taggers: Callable[[str, str], Tagger] = load_tagger,
        words: Words | None = None,
    ) -> None:
        self._entities, self._words = entities.combine_chunks(), words
        self._names = Names(self._entities)
        self._links = links_of(self._names, self._entities, known)
        self._space, self._tagger = Workspace(), lru_cache(1)(taggers)

    def __call__(
        self,
        documents: Iterable[pa.Table],
        ner: str | None = None,
        ner_types: str | Collection[str] = (),
        device: str = "cpu",
    ) -> Discovery:
        """`documents` may bring their `mentions`, and the tagger `ner` marks those that do not."""
        tags = Tags(self._entities, None if ner is None else self._tagger(str(ner), device), ner_types)
        shards = shard_documents(documents, self._space, tags)
        tagging = tags.finish()
        words = self._words or Words(Usage.of(Text.of(shards[0]["text"]))._replace(ordinary=pa.array([], pa.string())))
        scanner = Scanner(self._names, self._links, words, tagging)
        grouping = Grouping(self._entities, tagging, self._space)
        for shard in shards:
            grouping.add(scanner(shard))
        scan = grouping.finish()
        log_limits(scan, tags)
        return Discovery(scan.candidates(), new_entities(scan, tags))


def log_limits(scan: Scan, tags: Tags | None = None) -> None:
    log.info("%(sentences)d sentences, %(mentions)d mentions, %(pairs)d pairs", scan.summary)
    limits = {
        "long sentences cut into pieces": scan.summary["long_sentences_cut"],
        "sentences left out for too many mentions": scan.summary["crowded_sentences_dropped"],
        **{f"matches left out as {reason}": count for reason, count in scan.summary["matches_dropped"].items()},
        **{f"tagged spans left out as {reason}": count for reason, count in (tags.dropped if tags else {}).items()},
        "tagged spans left out as overlapping a longer name": scan.summary.get("tagged_spans_overlapped"),
        f"sentences not scored, as their pair has over {MAX_BAG}": scan.summary["instances_over_scoring_cap"],
    }
    for what in filter(limits.get, limits):
        log.info("%s: %d", what, limits[what])


def new_entities(scan: Scan, tags: Tags) -> pa.Array | None:
    """As `Discovery.new`."""
    if tags.tagger is None and not tags.given:
        return None
    known = len(tags.known)
    new = scan.entities["id"][known:].filter(pa.array(scan.mentions[known:] > 0)).combine_chunks()
    log.info("%d tagged spans, %d new entities", tags.given, len(new))
    return new


def mark_new(facts: pa.Table, new: pa.Array | None) -> pa.Table:
    """With `head_is_new` and `tail_is_new`, if there was a tagger."""
    for side in ("head", "tail") if new is not None else ():
        facts = facts.append_column(f"{side}_is_new", pc.is_in(facts[side], new))
    return facts
