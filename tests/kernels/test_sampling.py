from collections import Counter

import numpy as np

from tailrex.kernels.sampling import draw, shuffle, subsample, window_edges


def test_items_are_drawn_by_weight_and_mixed():
    drawn = draw(np.arange(3), np.array([1.0, 0, 3]), 4000, np.random.default_rng(0))
    assert np.bincount(drawn).tolist() == [1000, 0, 3000]
    assert 0.2 < np.mean(drawn[-1000:] == 0) < 0.3


def test_every_order_is_equally_likely():
    rng, orders = np.random.default_rng(0), Counter()
    for _ in range(3000):
        shuffle(items := np.arange(3), rng)
        orders[tuple(items)] += 1
    assert len(orders) == 6 and min(orders.values()) > 430


def test_words_of_the_given_texts_are_kept_by_their_shares():
    words, starts = np.int32([0, 1, 0, 0, *[2] * 1000]), np.array([0, 3, 4, 1004])
    kept, offsets = subsample(words, starts, np.int32([2, 0]), np.float32([1, 0, 0.25]), np.random.default_rng(0))
    first, second = np.split(kept, offsets[1:-1])
    assert 200 < len(first) < 300 and set(first) == {2} and second.tolist() == [0, 0]


def test_skip_gram_windows_stay_within_a_text():
    edges = window_edges(np.int32([5, 6, 7, 8]), np.array([0, 3, 4]), np.array([2, 1, 1, 2]))
    assert edges.tolist() == [[6, 5], [7, 5], [5, 6], [7, 6], [6, 7]]
