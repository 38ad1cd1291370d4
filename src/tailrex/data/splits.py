"""Splits by unordered pair, so that a fact cannot reach training through its reverse."""

import numpy as np
import pyarrow as pa

from tailrex.data.bags import Bags
from tailrex.data.matching import pair_keys
from tailrex.data.ragged import Array
from tailrex.data.tables import joined, positions


def unordered_keys(*tables: pa.Table) -> list[Array]:
    """For each table's rows, an integer that is equal where `head` and `tail` name the same two entities."""
    ids = joined(*(table[side] for table in tables for side in ("head", "tail"))).unique()
    return [pair_keys(positions(table["head"], ids), positions(table["tail"], ids)) for table in tables]


def joins(table: pa.Table, pairs: pa.Table) -> Array:
    """Whether each row of `table` joins one of `pairs`, in either direction."""
    keys, wanted = unordered_keys(table, pairs)
    return np.isin(keys, wanted)


def split_by_pair(bags: Bags, held_out: list[float], seed: int) -> list[Bags]:
    """The training part, then one part for each share in `held_out`.

    Pairs are dealt relation by relation, rarest first. A relation's first pair goes to training, so every relation
    can be learned, and each part gets its share of the rare ones.
    """
    rng = np.random.default_rng(seed)
    keys, group = np.unique(unordered_keys(bags.pairs)[0], return_inverse=True)
    pair, relation = bags.gold(list(bags.support))
    facts = np.bincount(relation)
    rarity = np.argsort(np.argsort(facts, kind="stable"))
    stratum = np.full(len(keys), len(facts))
    np.minimum.at(stratum, group[pair], rarity[relation])

    order = np.lexsort((rng.random(len(keys)), stratum))
    # Steps of the golden ratio cover [0, 1) evenly over any run of neighbours.
    draw = (rng.random() + np.arange(len(keys)) * (5**0.5 - 1) / 2) % 1
    part = np.empty(len(keys), np.int64)
    part[order] = (np.searchsorted(np.cumsum(held_out), draw, side="right") + 1) % (len(held_out) + 1)
    part[order[np.flatnonzero(np.diff(stratum[order], prepend=-1))]] = 0
    untrained = ~np.isin(relation, relation[part[group[pair]] == 0])
    _, first = np.unique(relation[untrained], return_index=True)
    part[group[pair[untrained][first]]] = 0
    return [bags.select(np.flatnonzero(part[group] == index)) for index in range(len(held_out) + 1)]
