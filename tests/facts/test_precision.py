import numpy as np
import pytest
from scipy.special import expit

from tailrex.errors import InputError
from tailrex.facts.precision import Judged, thresholds


def candidates(seed, shifts=(0.0, -1.0, 0.0), counts=(8000, 8000, 3), labelled=1.0, sampled=1.0):
    """Scores that are too high by `shifts`. Only a share of the facts is `labelled`, and of the others `sampled`."""
    rng, relation = np.random.default_rng(seed), np.repeat(np.arange(3), counts)
    logits = rng.normal(0, 2.5, len(relation))
    true = rng.random(len(logits)) < labelled * expit(logits + np.array(shifts)[relation])
    kept = true | (rng.random(len(true)) < sampled)
    return Judged(relation[kept], expit(logits)[kept], true[kept], np.where(true, 1, 1 / sampled)[kept])


def reached(needed, judged):
    return judged.true[judged.score >= needed[judged.relation]].mean()


@pytest.mark.parametrize("sampled", [1, 0.2])
@pytest.mark.parametrize("asked", [0.6, 0.9])
def test_other_candidates_reach_the_precision(asked, sampled):
    needed = thresholds(asked, 3, candidates(0, sampled=sampled))
    assert reached(needed, candidates(1)) == pytest.approx(asked, abs=0.02)


def test_a_rare_relation_gets_a_threshold_between_those_of_the_others():
    sound, overrated, rare = thresholds(0.9, 3, candidates(0))
    assert sound < rare < overrated


def test_reviewed_facts_correct_labels_that_miss_facts():
    distant, truth = candidates(0, labelled=0.7), candidates(1)
    assert reached(thresholds(0.75, 3, distant), truth) > 0.9
    reviewed = candidates(2, counts=(150, 150, 0))
    assert reached(thresholds(0.75, 3, distant, reviewed), truth) == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("asked", [0, 1, 90, float("nan")])
def test_a_precision_is_a_share(asked):
    with pytest.raises(InputError, match="between 0 and 1"):
        thresholds(asked, 3, candidates(0))
