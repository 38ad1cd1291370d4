import numpy as np
from scipy.special import expit

from tailrex.readers.bag.calibration import fit_shifts


def test_frequent_relations_get_their_own_shift_and_a_rare_one_the_common_shift():
    rng = np.random.default_rng(0)
    logits = rng.normal([-3, -3, -14], 1, (50_000, 3))
    _, relations = np.nonzero(rng.random(logits.shape) < expit(logits + np.array([2, 1, 0])))
    np.testing.assert_allclose(fit_shifts(expit(logits).astype(np.float32), relations), [2, 1, 1.45], atol=0.1)


def test_a_trained_model_expects_as_many_facts_as_validation_has(trained, materials):
    assert abs(trained("fast").scores(materials.valid).sum() / len(materials.valid.facts) - 1) < 0.05
