"""LINE and TransE as a GPU runs them, on one if there is one."""

import numpy as np
import pytest

from tailrex.embeddings.line import line
from tailrex.embeddings.transe import transe
from tests.interpreter import ON_GPU

DEVICE = "cuda" if ON_GPU else "cpu"


@pytest.fixture(autouse=True)
def in_batches(monkeypatch):
    monkeypatch.setattr("tailrex.embeddings.batched.suits", lambda *_: True)


def test_both_halves_of_line_find_the_groups_around_hubs(monkeypatch):
    monkeypatch.setattr("tailrex.embeddings.line._SAMPLES", (200_000, 200_000))
    monkeypatch.setattr("tailrex.embeddings.line.embed_edges", None)
    rng = np.random.default_rng(0)
    members = rng.integers(400, size=4000)
    pairs = np.stack([members, 4 * (rng.zipf(1.5, 4000) % 100) + members % 4], axis=1)
    vectors = line(pairs, np.ones(len(pairs)), 401, 16, 1, 0, DEVICE)
    for half in np.split(vectors[:400], 2, axis=1):
        nearest = (half @ half.T - 2 * np.eye(400)).argmax(axis=1)
        assert (nearest % 4 == np.arange(400) % 4).mean() > 0.95
    assert not vectors[400].any()


def test_transe_predicts_the_town_s_country(monkeypatch):
    monkeypatch.setattr("tailrex.embeddings.transe.train_triples", None)
    lives = [(person, 0, 60 + person % 6) for person in range(60)]
    nationals = [(person, 1, 66 + person % 6) for person in range(12, 60)]
    entities, relations = np.split(transe(np.int32(lives + nationals), 72, 2, 8, 1000, 0, DEVICE), [72])
    np.testing.assert_allclose(np.linalg.norm(entities, axis=1), 1, atol=1e-5)
    distance = np.abs(entities[:12, None] + relations[1] - entities[66:]).sum(axis=2)
    assert distance.argmin(axis=1).tolist() == list(range(6)) * 2
