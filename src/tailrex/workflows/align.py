"""From a knowledge graph and raw text to labelled bags."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex.corpus.labels import match_facts, sample_pairs
from tailrex.corpus.scan import SAMPLE_BYTES, Scan, scan_corpus
from tailrex.data.bags import FACTS, Bags
from tailrex.data.splits import split_by_pair
from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.formats.cooccurrence import write_cooccurrence
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_graph
from tailrex.formats.labelled import write_instances
from tailrex.progress import Stopwatch
from tailrex.shards.workspace import Workspace, workspace
from tailrex.storage import OutputFolder, write_json
from tailrex.training.materials import Materials

SPLITS = ("train", "valid", "test")
OUTPUTS = (*(f"{split}.jsonl" for split in SPLITS), "cooccurrence.tsv", "summary.json")
_PAIRS_AT_ONCE = 1 << 15


class NothingMatched(InputError):
    """No fact of the graph joins two entities of one sentence."""


@dataclass(frozen=True)
class Alignment:
    train: Bags
    valid: Bags
    test: Bags
    scan: Scan
    summary: dict[str, Any]

    @property
    def candidates(self) -> Bags:
        """Every ordered pair that shares a sentence, unlabelled and in memory."""
        return self.scan.candidates()

    def materials(self, triples: pa.Table, entities: pa.Table) -> Materials:
        """To train on, with the graph that it was aligned to."""
        return Materials(
            train=self.train,
            valid=self.valid,
            other_held_out=self.test.pairs,
            triples=triples,
            entities=entities,
            corpus=self.scan.sentences,
            cooccurrence=self.scan.cooccurrence(),
            negative_share=self.summary["negatives"]["share_sampled"] or 1.0,
        )


def align(
    kg: PathArg,
    corpus: PathArg,
    out: PathArg,
    entities: PathArg | None = None,
    seed: int = 0,
    *,
    engine: str = "local",
    ray_address: str | None = None,
    force: bool = False,
) -> Alignment:
    """Label a corpus from a graph, and write the three splits, co-occurrence counts and a summary into `out`."""
    watch, folder = Stopwatch(), OutputFolder(out, OUTPUTS, (kg, corpus, entities), force)
    with folder.writing() as (scratch, work), workspace(work, engine, ray_address) as space:
        with watch.stage("reading the graph"):
            graph = read_graph(kg, entities)
        alignment = align_corpus(*graph, read_documents(corpus), seed=seed, space=space, sample_bytes=0)
        scan = alignment.scan
        with watch.stage("writing the splits"):
            for split in SPLITS:
                write_instances(_instances(getattr(alignment, split)), scratch / f"{split}.jsonl")
        with watch.stage("writing co-occurrence"):
            write_cooccurrence(map(scan.cooccurrence, scan.partitions()), scratch / "cooccurrence.tsv")
        write_json(scratch / "summary.json", alignment.summary)
    return alignment


def align_corpus(
    triples: pa.Table,
    entities: pa.Table,
    documents: Iterable[pa.Table],
    *,
    seed: int = 0,
    negatives: float = 2.0,
    max_sentences: int = 16,
    held_out: tuple[float, float] = (0.1, 0.1),
    space: Workspace | None = None,
    sample_bytes: int = SAMPLE_BYTES,
) -> Alignment:
    """Align tables. The three splits share the scan's memory-mapped texts.

    `negatives` is the number of unlinked pairs drawn for each linked one, `max_sentences` caps a labelled bag, and
    `held_out` gives the shares of pairs for validation and test. `sample_bytes` of the text are kept for word vectors.
    """
    with workspace() if space is None else nullcontext(space) as space:
        scan = scan_corpus(documents, entities, triples, space=space, sample_bytes=sample_bytes)
        with Stopwatch().stage("joining the graph"):
            facts, dropped = match_facts(triples, scan, space)
    if not len(facts):
        raise _nothing_matched(scan, triples, dropped)
    rng = np.random.default_rng(seed)
    chosen, sampling = sample_pairs(facts, len(scan.keys), negatives, rng)
    labelled = scan.bags(chosen, max_sentences, rng)
    pair = np.searchsorted(chosen, facts["pair"].to_numpy())
    # Support must be what a reader of the written files would count.
    labelled = replace(labelled, facts=pa.table([pair, facts["relation"], labelled.sizes[pair]], schema=FACTS))
    train, valid, test = parts = split_by_pair(labelled, list(held_out), seed)

    relations = facts.group_by("relation").aggregate([("pair", "count"), ("rows", "sum")])
    relations = relations.sort_by([("rows_sum", "descending"), ("relation", "ascending")]).to_pylist()
    summary = {
        "corpus": scan.summary,
        "facts": {"given": len(triples), "matched": len(facts), "dropped": dropped},
        "relations": {row["relation"]: {"facts": row["pair_count"], "sentences": row["rows_sum"]} for row in relations},
        "relations_unmatched": sorted(
            set(triples["relation"].unique().to_pylist()) - {row["relation"] for row in relations}
        ),
        "negatives": sampling,
        "instances_over_bag_cap": int(scan.sizes(chosen).sum()) - len(labelled.sentence),
        "splits": {
            name: {"pairs": len(part), "instances": len(part.sentence), "facts": len(part.facts)}
            for name, part in zip(SPLITS, parts, strict=True)
        },
        "seed": seed,
    }
    return Alignment(train, valid, test, scan, summary)


def _instances(bags: Bags) -> Iterator[pa.Table]:
    for start in range(0, len(bags), _PAIRS_AT_ONCE):
        yield bags.select(np.arange(start, min(start + _PAIRS_AT_ONCE, len(bags)))).to_instances()


def _nothing_matched(scan: Scan, triples: pa.Table, dropped: dict[str, int]) -> InputError:
    """Name the first stage that came out empty."""
    counts = scan.summary
    if not len(triples):
        return NothingMatched("the graph holds no facts", "Give --kg a table of head, relation and tail.")
    if not counts["sentences"]:
        return NothingMatched("reading the corpus gave no sentence", "Check that --corpus names files that hold text.")
    if not counts["mentions"]:
        examples = ", ".join(repr(name) for name in scan.entities["name"].drop_null()[:3].to_pylist())
        return NothingMatched(
            f"mention finding found none of the {counts['entities']:,} entities in {counts['sentences']:,} sentences "
            f"(names include: {examples or 'none'}; matches left out: {_listed(counts['matches_dropped'])})",
            "Names must be written as in the text, case included. If the graph holds ids, name them with --entities.",
        )
    if not counts["pairs"]:
        return NothingMatched(
            f"pairing found no sentence with two entities, among {counts['mentions']:,} mentions",
            "Add text, or aliases in --entities, and check the order of the graph's columns.",
        )
    return NothingMatched(
        f"labelling matched no fact to the {counts['pairs']:,} pairs that share a sentence ({_listed(dropped)})",
        "Check that the graph and the corpus cover the same things, and that --entities uses the graph's ids.",
    )


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} x {reason}" for reason, count in counts.items() if count) or "none"
