import numpy as np

from tailrex.embeddings.graph import Graph
from tailrex.embeddings.peers import corpus_peers, graph_peers, together


def test_peers_share_rare_edges_or_sentences():
    facts = np.array([[1, 1, 9], [2, 1, 9], [3, 2, 9], [1, 2, 8], [4, 1, 7]], np.int32)
    assert [peer for peer, weight in graph_peers(facts, 10)[1] if weight] == [2]
    peers = corpus_peers(together(np.array([[1, 2, 9], [3, 1, 1]]), 4))[1]
    assert peers[-2:, 0].tolist() == [2, 3] and peers[-2, 1] > peers[-1, 1] and not peers[:-2].any()


def test_votes_equal_a_plain_count_and_ignore_the_pairs_own_facts():
    rng = np.random.default_rng(0)
    facts = np.unique(rng.integers([1, 1, 1], [40, 5, 40], (500, 3)).astype(np.int32), axis=0)
    peers, pairs = graph_peers(facts, 40), facts[::9, [0, 2]].astype(np.int64)
    held = {tuple(fact) for fact in facts.tolist() if fact[0] != fact[2]}
    expected = [
        [
            [
                sum(weight for peer, weight in peers[head] if peer != head and (peer, relation, tail) in held),
                sum(weight for peer, weight in peers[tail] if peer != tail and (head, relation, peer) in held),
            ]
            for relation in (1, 2, 3)
        ]
        for head, tail in pairs
    ]
    assert np.any(expected)
    votes = Graph(facts, 40, 5).votes(peers, pairs, 4)
    np.testing.assert_allclose(votes, np.log1p(np.moveaxis(expected, 2, 0) / 650) / 2, rtol=1e-5)
