"""Alignment of wikifb's corpus, against nothing but the matching of its names."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

import tailrex
from speed_rows.bench import CORES, Bench, apart, corpus, figure, quickest, table, times
from tailrex.corpus.scan import scan_corpus
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_graph

TIMES = 5


def alignment(bench: Bench) -> str:
    figures, size = apart(_measure, bench, corpus(bench)), corpus(bench).stat().st_size / 1e6
    works = {
        "matcher": f"The bare matcher, on {CORES} threads",
        "scan": "The scan: sentences, mentions, filters and pairs",
        "align": "`align`, from files to files",
    }
    lines = (
        [work, figure(figures[key]), figure(size / figures[key]), times(figures[key] / figures["matcher"])]
        for key, work in works.items()
    )
    return table(["Work", "Seconds", "MB/s", "Time against the matcher"], lines) + (
        f"\n\nThe peak memory is {figures['peak_gb']:.2f} GB."
    )


def _measure(bench: Bench, text: Path) -> dict[str, Any]:
    kg, named = bench.wikifb / "kg.tsv.xz", bench.wikifb / "entities.tsv"
    whole = quickest(tailrex.align, kg, text, bench.folder / "aligned", named)
    (triples, entities), documents = read_graph(kg, named), list(read_documents(text))
    names = sorted({name.encode() for name in entities["name"].to_pylist() if name})
    texts = [each.encode() for batch in documents for each in batch["text"].to_pylist()]

    def matching(implementation: Implementation) -> float:
        matcher = BytesAhoCorasick(names, MatchKind.LeftmostLongest, implementation)

        def count(share: int) -> int:
            return sum(len(matcher.find_matches_as_indexes(each)) for each in texts[share::CORES])

        with ThreadPoolExecutor(CORES) as pool:  # matching bytes releases the GIL
            return quickest(lambda: sum(pool.map(count, range(CORES))), times=TIMES)

    scan = partial(scan_corpus, sample_bytes=0)  # `align` keeps no text for word vectors
    return {
        "align": whole,
        "scan": quickest(scan, documents, entities, triples, times=TIMES),
        "matcher": min(map(matching, (Implementation.ContiguousNFA, Implementation.DFA))),
    }
