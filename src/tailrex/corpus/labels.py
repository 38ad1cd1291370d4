"""Distant labels: a pair that shares a sentence has the relations that the graph gives it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.corpus.scan import Scan
from tailrex.data.bags import FACTS, Bags
from tailrex.data.matching import pair_keys
from tailrex.data.ragged import Array
from tailrex.data.tables import NA, positions
from tailrex.shards.workspace import Workspace

_PAIRS_AT_ONCE = 1 << 20


def find_candidates(triples: pa.Table, scan: Scan, space: Workspace) -> tuple[Array, Array, Array]:
    """The head, the tail and the candidate of each triple, with -1 for what the scan lacks."""
    both = pa.chunked_array([*triples["head"].chunks, *triples["tail"].chunks], pa.string())
    head, tail = positions(both, scan.entities["id"]).reshape(2, -1)
    pairs = space.shards()
    for start in range(0, len(scan.keys) + 1, _PAIRS_AT_ONCE):
        keys = scan.keys[start : start + _PAIRS_AT_ONCE]
        pairs.add(pa.table({"key": keys, "pair": start + np.arange(len(keys))}))
    mentioned = np.append(scan.mentions > 0, False)
    rows = np.flatnonzero(mentioned[head] & mentioned[tail])
    facts = pa.table({"key": pair_keys(head[rows], tail[rows]), "fact": rows})
    candidate = np.full(len(triples), -1)
    for part in space.query("SELECT fact, pair FROM facts JOIN pairs USING (key)", facts=facts, pairs=pairs):
        fact = part["fact"].to_numpy()
        candidate[fact] = part["pair"].to_numpy() + len(scan.keys) * (head[fact] > tail[fact])
    return head, tail, candidate


def bags_joining(triples: pa.Table, scan: Scan, space: Workspace, limit: int) -> Bags:
    """Unlabelled: each pair of the triples that shares a sentence, with at most `limit` sentences."""
    return scan.bags(np.setdiff1d(find_candidates(triples, scan, space)[2], -1), limit)


def match_facts(triples: pa.Table, scan: Scan, space: Workspace) -> tuple[pa.Table, dict[str, int]]:
    """`FACTS` over the scan's candidates, and how many triples were dropped for each reason."""
    entities, (head, tail, pair) = scan.entities, find_candidates(triples, scan, space)
    # The item appended to each is what an unlisted entity, at -1, gets.
    mentioned = np.append(scan.mentions > 0, False)
    has_aliases = pc.list_value_length(entities["aliases"]).fill_null(0).to_numpy() > 0
    named = np.append(entities["name"].is_valid().to_numpy() | has_aliases, False)
    tests = {
        f"the relation is {NA}": pc.equal(triples["relation"], NA).to_numpy(),
        "head and tail are the same": pc.equal(triples["head"], triples["tail"]).to_numpy(),
        "an entity has no name": ~(named[head] & named[tail]),
        "an entity is never mentioned": ~(mentioned[head] & mentioned[tail]),
        "the two never share a sentence": pair < 0,
    }
    kept, dropped = np.ones(len(triples), bool), {}
    for reason, fails in tests.items():
        dropped[reason] = int((kept & fails).sum())
        kept &= ~fails

    facts = pa.table({"pair": pair, "relation": triples["relation"]}).filter(kept)
    facts = (
        facts.group_by(["pair", "relation"]).aggregate([]).sort_by([("pair", "ascending"), ("relation", "ascending")])
    )
    dropped["a repeat of another"] = int(kept.sum()) - len(facts)
    rows = scan.sizes(facts["pair"].to_numpy())
    return pa.table([facts["pair"], facts["relation"], rows], schema=FACTS), dropped


def sample_pairs(
    facts: pa.Table, pairs: int, negatives: float, rng: np.random.Generator
) -> tuple[Array, dict[str, Any]]:
    """The candidates to learn from, and counts: every linked pair, and `negatives` unlinked ones for each.

    Pairs are drawn unordered and kept in both directions. So the presence of a reverse says nothing about a label,
    and the reverse of a one-way fact is a negative, which teaches direction. New facts hide among the unlinked pairs
    and a model learns to suppress those that it trains on, so at most half of them are drawn.
    """
    linked = np.unique(facts["pair"].to_numpy() % pairs)
    unlinked = pairs - len(linked)
    drawn = rng.choice(unlinked, min(round(negatives * len(linked)), (unlinked + 1) // 2), replace=False)
    drawn += np.searchsorted(linked - np.arange(len(linked)), drawn, side="right")  # from a rank among the unlinked
    chosen = np.sort(np.concatenate([linked, drawn]))
    counts = {
        "linked_pairs": len(linked),
        "unlinked_pairs": unlinked,
        "unlinked_pairs_sampled": len(drawn),
        "share_sampled": len(drawn) / unlinked if unlinked else 1.0,
    }
    return np.concatenate([chosen, chosen + pairs]), counts
