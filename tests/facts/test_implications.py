import numpy as np
import torch

from tailrex.readers.bag.implications import fit_implications, imply
from tailrex.workflows.load import load


def world(rng, pairs=20_000):
    """Calibrated scores of five relations, for each pair and its reverse, and facts drawn from them."""
    scores = (rng.random((pairs, 5)) ** 100).astype(np.float32)
    reverse = np.arange(pairs) ^ 1
    return scores, reverse, rng.random(scores.shape) < scores


def test_calibrated_scores_get_no_rule():
    scores, reverse, true = world(np.random.default_rng(0))
    rules, own_shares = fit_implications(scores, scores[reverse], np.nonzero(true))
    assert not len(rules) and (own_shares == 1).all()


def test_rules_are_found_with_their_direction_and_chance():
    rng = np.random.default_rng(0)
    scores, reverse, true = world(rng)
    true[:, 1] |= true[:, 0] & (rng.random(len(true)) < 0.6)
    true[:, 3] |= true[reverse, 2]
    rules, _ = fit_implications(scores, scores[reverse], np.nonzero(true))
    np.testing.assert_allclose(rules, [[1, 0, 0, 0.6], [3, 2, 1, 0.99]], atol=0.12)


def test_a_fact_holds_by_its_own_score_or_by_any_rule():
    rules = np.array([[2, 0, 0, 0.5], [2, 1, 1, 0.8]], np.float32)
    implied = imply(rules, torch.tensor([[0.4, 0.9, 0.1]]), torch.tensor([[0.7, 0.5, 0.3]]))
    torch.testing.assert_close(implied, torch.tensor([[0.4, 0.9, 1 - 0.9 * 0.8 * 0.6]]))


def test_a_rule_on_the_reverse_needs_no_reverse_in_the_file(trained, materials, tmp_path):
    trained("fast").save(tmp_path / "model")
    model = load(tmp_path / "model")
    model.knowledge.arrays.pop("implications", None)
    plain, reverses = np.split(model.scores(model.dataset(materials.valid).both_ways.bags), 2)
    assert not np.allclose(plain, reverses)
    model.knowledge.arrays["implications"] = np.array([[0, 1, 1, 0.9]], np.float32)
    plain[:, 0] = 1 - (1 - plain[:, 0]) * (1 - 0.9 * reverses[:, 1])
    np.testing.assert_allclose(model.scores(materials.valid), plain, atol=1e-5)
    both_ways = model.scores(materials.valid.both_ways())
    np.testing.assert_allclose(both_ways[: len(plain)], plain, atol=1e-5)
    np.testing.assert_allclose(
        both_ways[len(plain) :, 0], 1 - (1 - reverses[:, 0]) * (1 - 0.9 * plain[:, 1]), atol=1e-5
    )
    best = model.predict(materials.valid, 1)["score"].to_numpy()
    np.testing.assert_allclose(best, plain.max(axis=1), atol=1e-5)
