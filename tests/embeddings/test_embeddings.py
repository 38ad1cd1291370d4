from itertools import combinations, product

import numpy as np
import pytest

from tailrex.checkpoints import cached
from tailrex.data.tree import RelationTree
from tailrex.embeddings.edges import unit
from tailrex.embeddings.line import line, threshold_for
from tailrex.embeddings.prototypes import prototypes
from tailrex.embeddings.transe import transe
from tailrex.embeddings.words import skip_gram


def test_line_has_one_half_for_neighbours_and_one_for_shared_neighbours():
    """Two cliques, and a bipartite part whose sides are linked but share no neighbour. Entity 0 has no edge."""
    pairs = np.array(
        [*combinations(range(1, 11), 2), *combinations(range(11, 21), 2), *product(range(21, 26), range(26, 31))]
    )
    first, second = np.split(line(pairs, np.ones(len(pairs)), 31, 32, 100, seed=0), 2, axis=1)
    np.testing.assert_allclose(np.linalg.norm([first, second], axis=2), [[0] + [1] * 30] * 2, atol=1e-5)
    assert first[1] @ first[2] > first[1] @ first[11] + 0.3
    assert first[21] @ first[26] > first[21] @ first[1] + 0.3
    assert second[21] @ second[22] > second[21] @ second[26] + 0.3


def test_line_stays_finite_on_a_star():
    pairs = np.column_stack([np.zeros(9000, int), np.arange(1, 9001)])
    np.testing.assert_allclose(np.linalg.norm(line(pairs, np.ones(9000), 9001, 128, 100, 0), axis=1), 2**0.5, atol=1e-4)


def test_the_threshold_follows_the_size_of_the_corpus():
    assert threshold_for(np.ones(100, int), entities=10) == 1
    assert threshold_for(np.arange(1, 2001), entities=10) == 1501


def test_skip_gram_puts_words_of_one_topic_together():
    rng = np.random.default_rng(0)
    words = (rng.integers(10, size=(600, 8)) + 10 * rng.integers(2, size=(600, 1))).astype(np.int32)
    vectors = skip_gram(words.ravel(), np.arange(601) * 8, 20, 16, 10**6, seed=0)
    similar = unit(vectors) @ unit(vectors).T
    assert similar[:10, :10].min() > similar[:10, 10:].max()


@pytest.mark.parametrize("words", [2, 1100, 9000, 30_000])
def test_skip_gram_stays_bounded_when_one_word_fills_the_text(words):
    rng = np.random.default_rng(0)
    text = (rng.integers(words, size=40_000) * (rng.random(40_000) < 0.1)).astype(np.int32)
    vectors = skip_gram(text, np.arange(2001) * 20, words, 50, 10**6, seed=0)
    assert np.linalg.norm(vectors, axis=1).max() < 20


def test_prototypes_are_centroids_of_known_offsets():
    vectors = np.float32([[0, 0], [1, 1], [3, 1], [1, 4]])
    tree = RelationTree.of(["NA", "a/right", "a/up", "a/empty"], {})
    leaves = prototypes(vectors, np.array([[1, 1, 2], [1, 1, 0], [1, 2, 3]]), tree)[tree.ancestors[-1]]
    np.testing.assert_allclose(leaves, [[0, 0], [1, 0], [0, 1], [0.5**0.5] * 2], atol=1e-6)


def test_transe_predicts_a_withheld_fact():
    """Sixty people live in six towns, and are nationals of their town's country."""
    lives = [(person, 0, 60 + person % 6) for person in range(60)] + [(60 + n, 1, 66 + n) for n in range(6)]
    nationals = [(person, 2, 66 + person % 6) for person in range(12, 60)]
    entities, relations = np.split(transe(np.int32(lives + nationals), 73, 3, 8, 2000, seed=0), [73])
    distance = np.abs(entities[:12, None] + relations[2] - entities[66:72]).sum(axis=2)
    assert distance.argmin(axis=1).tolist() == list(range(6)) * 2
    assert not entities[72].any()


def test_the_cache_is_keyed_by_content_and_settings(tmp_path):
    calls = []

    def scaled(values, factor):
        calls.append(factor)
        return values * factor

    results = [
        cached(tmp_path, scaled)(np.array([value]), factor) for value, factor in ((1, 2), (1, 2), (5, 2), (1, 3))
    ]
    assert np.concatenate(results).tolist() == [2, 2, 10, 3] and calls == [2, 2, 3]
