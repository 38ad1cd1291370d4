from dataclasses import replace

import numpy as np
import torch

from tailrex.nn.batch import Scores
from tailrex.readers.bag.evidence import as_evidence, evidence_priors
from tests.marked import bags_of, row


def evidence(model, sentences, read, pooled=None):
    """For one pair whose sentences the network all gave the score `read`."""
    data = model.dataset(bags_of([row(text, head="a", tail="b") for text in sentences]))
    data.knowledge = replace(data.knowledge, arrays={"evidence_priors": np.array([[0], [1], [1]], np.float32)})
    pooled = None if pooled is None else torch.tensor([[pooled]])
    found = as_evidence(Scores(None, torch.full((len(sentences), 1), read), pooled), data, next(data.scoring_batches()))
    return found[0].ravel().tolist(), found[1].item()


def test_a_doubtful_sentence_needs_its_mentions_near_and_a_sure_one_does_not(trained):
    sentences = ["[Ann] lives in {Oslo}.", "[Ann] lives " + "very " * 15 + "happily in {Oslo}."]
    (near, far), text_score = evidence(trained("fast"), sentences, 0.5)
    assert far < 0.5 < near == text_score
    assert min(evidence(trained("fast"), sentences, 0.98)[0]) > 0.5
    assert evidence(trained("fast"), sentences, 1.0)[0] == [1, 1]


def test_only_a_single_sentence_can_give_support(trained):
    assert evidence(trained("fast"), ["ports in [Peru], {Chile} and Japan"], 1.0, pooled=1.0)[1] < 0.5
    assert evidence(trained("fast"), ["[Ann] lives in {Oslo}."], 0.01, pooled=1.0)[1] < 0.5
    assert evidence(trained("fast"), ["[Ann] lives in {Oslo}."], 0.9, pooled=0.0)[1] >= 0.5


def test_a_rare_relation_is_favoured_and_one_that_is_mostly_listed_is_distrusted(trained):
    model = trained("fast")
    common, rare, listed = model.relations[:3]
    kinds = [(common, "[A{0}] lives in {{B}}.", 80), (rare, "[C{0}] lives in {{B}}.", 5)]
    kinds += [(listed, "ports in [D{0}], {{B}} and Japan", 60), (listed, "[E{0}] borders {{B}}.", 20)]
    rows = [row(text.format(index), relation) for relation, text, count in kinds for index in range(count)]
    noisy, clean = (evidence_priors(model.dataset(bags_of(rows)), unaided)[:, :3] for unaided in (0.05, 0.9))
    shifts, lowering, raising = noisy
    assert shifts[0] == 0 and shifts[1] > 0.5 and shifts[2] < -3
    assert lowering[0] == raising[1] == 1 and raising[0] < 1 and not clean[1:].any()
