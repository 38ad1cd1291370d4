"""One pass over a corpus: every pair of entities that shares a sentence, with its sentences."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.names import Names
from tailrex.corpus.resolve import links_of
from tailrex.corpus.scanner import Found, Scanner
from tailrex.corpus.tags import Tagging, Tags
from tailrex.corpus.tally import Tally
from tailrex.corpus.text import BATCH_BYTES, Text, batches
from tailrex.corpus.words import Words
from tailrex.data import ragged
from tailrex.data.bags import FACTS, Bags
from tailrex.data.ragged import Array
from tailrex.data.tables import COOCCURRENCE, DOCUMENTS, PAIRS, TRIPLES
from tailrex.progress import Stopwatch, track
from tailrex.shards.spools import Shards, Spool, TextSpool
from tailrex.shards.workspace import Workspace, workspace

MAX_BAG = 10_000
"""Sentences of one pair that are scored."""
PARTITION = 1 << 15
"""Instances that are scored together, each in both directions."""
SAMPLE_BYTES = 160 << 20
"""About the 30 million tokens that skip-gram reads."""

_BY_PAIR = """
    SELECT key, min(sentence) AS earliest, arg_min(head, sentence) AS head, arg_min(tail, sentence) AS tail
    FROM instances GROUP BY key, digest ORDER BY key, earliest
"""


@dataclass(frozen=True)
class Scan:
    """What a corpus holds. Entities are rows of `entities`; U unordered pairs have N instances.

    All that grows with the corpus is memory-mapped. Candidate u is pair u, and candidate U + u is its reverse.
    """

    entities: pa.Table
    sentences: pa.LargeStringArray
    """All of the corpus in order, or an even sample of a large one."""
    mentions: Array
    """For each entity, how often it is mentioned."""
    summary: dict[str, Any]
    """Counts, ready for JSON."""
    keys: Array
    """[U]: `pair_keys`, sorted."""
    offsets: Array
    """[U + 1]: as in `Bags`, like the fields below."""
    sentence: Array
    spans: Array
    texts: pa.LargeStringArray
    documents: pa.LargeStringArray
    starts: Array

    def partitions(self) -> list[slice]:
        """Runs of pairs with at most `PARTITION` instances, or one pair."""
        return ragged.cut(self.offsets, PARTITION, len(self.keys))

    def sizes(self, candidates: Array) -> Array:
        pairs = candidates % max(len(self.keys), 1)
        return self.offsets[pairs + 1] - self.offsets[pairs]

    def cooccurrence(self, part: slice = slice(None)) -> pa.Table:
        """`COOCCURRENCE`. A sentence that the corpus repeats counts once."""
        head, tail = (self.entities["id"].take(end) for end in np.divmod(self.keys[part], 1 << 32))
        return pa.table([head, tail, self.offsets[1:][part] - self.offsets[:-1][part]], schema=COOCCURRENCE)

    def candidates(self, part: slice = slice(None)) -> Bags:
        """Unlabelled bags in memory: the pairs of `part`, then their reverses."""
        bags = self.bags(np.arange(*part.indices(len(self.keys))), MAX_BAG).compact().both_ways()
        return replace(bags, documents=bags.documents.cast(pa.string()))

    def bags(self, candidates: Array, limit: int, rng: np.random.Generator | None = None) -> Bags:
        """Unlabelled, with at most `limit` sentences each, evenly spaced through the corpus. They share `texts`."""
        reverse, pairs = np.divmod(candidates, max(len(self.keys), 1))
        low, high = np.divmod(self.keys[pairs], 1 << 32)
        described = self.entities.select(["id", "name", "types"])
        ends = described.take(np.where(reverse, high, low)), described.take(np.where(reverse, low, high))
        names = [pc.coalesce(end["name"], end["id"]) for end in ends]
        columns = [*(end["id"] for end in ends), *names, *(end["types"] for end in ends)]
        instances, offsets = ragged.spaced(self.offsets[pairs], self.sizes(pairs), limit, rng)
        spans = self.spans[instances]
        return Bags(
            pairs=pa.table(columns, schema=PAIRS).combine_chunks(),
            offsets=offsets,
            sentence=self.sentence[instances],
            spans=np.where(np.repeat(reverse, np.diff(offsets))[:, None], np.roll(spans, 2, axis=1), spans),
            texts=self.texts,
            documents=self.documents,
            facts=FACTS.empty_table(),
            starts=self.starts,
        )


def scan_corpus(
    documents: Iterable[pa.Table],
    entities: pa.Table,
    triples: pa.Table | None = None,
    *,
    space: Workspace | None = None,
    tags: Tags | None = None,
    sample_bytes: int = SAMPLE_BYTES,
    words: Words | None = None,
) -> Scan:
    """Find `entities` in `DOCUMENTS`. `triples` only serve to settle names that several entities share.

    With `tags`, the scan's entities end with those that only a tagger gave. Without `words`, the corpus gives them.
    """
    watch = Stopwatch()
    parts = iter(documents) if isinstance(documents, Shards) else _batches(documents, tags)
    with ExitStack() as stack:
        first = next(parts)
        judged = stack.enter_context(ThreadPoolExecutor(1)).submit(ordinary_words, first[: 0 if words else None])
        space = space or stack.enter_context(workspace())
        shards = documents if isinstance(documents, Shards) else _stored(chain([first], parts), space)
        del first  # it may be one huge document
        tagging = tags.finish() if tags else None
        stride = -(-len(shards) * BATCH_BYTES // sample_bytes) if sample_bytes else 0
        grouping = Grouping(entities, tagging, space)
        with watch.stage("finding mentions"):
            names = Names(entities)
            links = links_of(names, entities, TRIPLES.empty_table() if triples is None else triples)
            scanner = Scanner(names, links, words or judged.result(), tagging, stride)
            for found in track(space.map(scanner, shards), "finding mentions", len(shards)):
                grouping.add(found)
        with watch.stage("grouping by pair"):
            return grouping.finish()


def shard_documents(documents: Iterable[pa.Table], space: Workspace, tags: Tags | None = None) -> Shards:
    """At least one shard."""
    return _stored(_batches(documents, tags), space)


def _batches(documents: Iterable[pa.Table], tags: Tags | None) -> Iterator[pa.Table]:
    parts = batches(tags.mark(documents) if tags else documents)
    yield next(parts, DOCUMENTS.empty_table())
    yield from parts


def _stored(parts: Iterable[pa.Table], space: Workspace) -> Shards:
    shards = space.shards()
    with Stopwatch().stage("reading the corpus") if space.folder else nullcontext():
        for part in parts:
            shards.add(part)
    return shards


def ordinary_words(first_shard: pa.Table) -> Words:
    """Only the start of a corpus says which words are ordinary, so that no shard's result waits for another's."""
    return Words(Text.of(first_shard["text"]))


class Grouping:
    """Takes each batch's findings in the order of the corpus, and groups them by pair, each distinct sentence once."""

    def __init__(self, entities: pa.Table, tagging: Tagging | None, space: Workspace) -> None:
        self._entities = (pa.concat_tables([entities, tagging.entities]) if tagging else entities).combine_chunks()
        self._space, self._tally = space, Tally(len(self._entities))
        self._instances, self._count = space.shards(), 0
        self._texts, self._documents, self._sample = (TextSpool(space.folder) for _ in range(3))
        self._starts = Spool(space.folder)

    def add(self, found: Found) -> None:
        numbered = pc.add(found.instances["sentence"], self._texts.rows)
        self._instances.add(found.instances.set_column(1, "sentence", numbered))
        self._count += len(numbered)
        self._texts.add(found.texts)
        self._documents.add(found.documents)
        self._starts.add(found.starts)
        self._sample.add(found.sample)
        self._tally.add(found.counts)

    def finish(self) -> Scan:
        keys, offsets, sentence, spans = (Spool(self._space.folder) for _ in range(4))
        pairs, rows, last = 0, 0, -1
        for part in self._space.query(_BY_PAIR, instances=self._instances):
            key = part["key"].to_numpy()
            starts = np.flatnonzero(np.diff(key, prepend=last))
            keys.add(key[starts])
            offsets.add(starts + rows)
            sentence.add(part["earliest"].to_numpy())
            spans.add(np.stack([part["head"].to_numpy(), part["tail"].to_numpy()], axis=1))
            pairs, rows, last = pairs + len(starts), rows + len(key), key[-1]
        offsets.add(np.array([rows]))
        scan = Scan(
            entities=self._entities,
            sentences=self._sample.finish(),
            mentions=self._tally.by_entity,
            summary=self._tally.summary() | {"pairs": pairs, "repeated_instances": self._count - rows},
            keys=keys.finish(np.int64),
            offsets=offsets.finish(np.int64),
            sentence=sentence.finish(np.int64),
            spans=spans.finish(np.int32).reshape(-1, 4),
            texts=self._texts.finish(),
            documents=self._documents.finish(),
            starts=self._starts.finish(np.int32),
        )
        sizes = (np.diff(scan.offsets[part.start : part.stop + 1]) for part in scan.partitions())
        scan.summary["instances_over_scoring_cap"] = sum(int((each - MAX_BAG).clip(0).sum()) for each in sizes)
        return scan
