"""Profiles, paths and rules against counting by hand."""

from collections import Counter
from itertools import permutations

import numpy as np

from tailrex.embeddings.graph import Graph, mine_rules
from tailrex.kernels.graph import apply_rules

FACTS = np.unique(np.random.default_rng(0).integers(0, [12, 3, 12], (90, 3)), axis=0).astype(np.int32)
EDGES = [edge for h, r, t in FACTS.tolist() if h != t for edge in ((h, 2 * r, t), (t, 2 * r + 1, h))]
PAIRS = np.array(list(permutations(range(13), 2)))


def test_profiles_leave_out_the_facts_between_the_pair():
    expected = np.zeros((len(PAIRS), 2, 6))
    for row, pair in enumerate(PAIRS.tolist()):
        for source, label, target in EDGES:
            if source in pair and target not in pair:
                expected[row, pair.index(source), label] += 1
    np.testing.assert_allclose(Graph(FACTS, 13, 3).profiles(PAIRS), np.log1p(expected), rtol=1e-6)


def test_paths_are_all_walks_of_two_edges():
    kinds, counts, offsets = Graph(FACTS, 13, 3).paths(PAIRS)
    walks = Counter((a, d, first * 6 + second) for a, first, b in EDGES for c, second, d in EDGES if b == c and a != d)
    owners = PAIRS[np.repeat(np.arange(len(PAIRS)), np.diff(offsets))]
    assert dict(zip(map(tuple, np.column_stack([owners, kinds]).tolist()), counts, strict=True)) == walks


def test_a_rule_has_the_share_of_its_paths_that_a_fact_closes():
    people = range(2, 42)  # all were born in town 0, which is in country 1; three quarters are its nationals
    facts = [(0, 1, 1), *((person, 0, 0) for person in people), *((person, 2, 1) for person in people[:30])]
    rules, confidence = mine_rules(Graph(np.int32(facts), 42, 3), 3, seed=0)
    born_then_in = rules.tolist().index([0 * 6 + 2, 2])
    assert confidence[born_then_in] == np.float32(30 / (40 + 10))


def test_rules_give_their_best_and_their_sum():
    rules = np.array([0, 2, 3]), np.array([1, 2, 2]), np.float32([0.5, 0.25, 0.125])
    result = apply_rules(np.array([0, 1]), np.array([1, 4]), np.array([0, 2, 2]), *rules, 3)
    np.testing.assert_allclose(np.expm1(2 * result) / 1000, [[[0.5, 0.25], [0.5, 0.75]], [[0, 0], [0, 0]]], rtol=1e-5)
