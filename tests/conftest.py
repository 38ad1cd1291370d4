"""A small world to train on, and models that are trained on it once."""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # batches this small only lose by threads

from functools import cache

import numpy as np
import pytest
import torch

from tailrex import systems
from tailrex.demo_data import write_demo_inputs
from tailrex.formats.documents import read_documents
from tailrex.formats.graph import read_graph
from tailrex.formats.relations import read_relations
from tailrex.kernels.threads import share_threads
from tailrex.progress import Stopwatch
from tailrex.storage import ownership
from tailrex.training.materials import Materials
from tailrex.workflows.align import align_corpus
from tailrex.workflows.train import fit_model
from tests.cue_reader import stand_in
from tests.tiny import TINY, tiny_transformer


@pytest.fixture(scope="session")
def usual_threads():
    """Numba's start gives PyTorch every core. The package undoes that, but a test that calls a kernel would not."""
    return share_threads()


@pytest.fixture(scope="session", autouse=True)
def records_stay_out_of_the_users_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ownership, "cache_folder", lambda: folder)
        yield


@pytest.fixture(autouse=True)
def threads_are_put_back(usual_threads):
    """They decide whether members train side by side, so later tests would depend on which ran before."""
    yield
    left = torch.get_num_threads()
    torch.set_num_threads(usual_threads)
    assert left == usual_threads


@pytest.fixture
def use_threads(usual_threads):
    yield torch.set_num_threads
    torch.set_num_threads(usual_threads)


@pytest.fixture
def cue_reader(monkeypatch):
    return stand_in(monkeypatch)


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return write_demo_inputs(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def materials(world, tmp_path_factory):
    """A few dozen bags with one relation or none, and every side input."""
    triples, entities = read_graph(world.kg, world.entities)
    aligned = align_corpus(triples, entities, read_documents(world.corpus))
    rng = np.random.default_rng(0)
    facts = np.bincount(aligned.train.facts["pair"], minlength=len(aligned.train))
    pairs = [rng.permutation(np.flatnonzero(facts == count))[:size] for count, size in ((1, 64), (0, 32))]
    return Materials(
        train=aligned.train.select(np.concatenate(pairs)).compact(),
        valid=aligned.valid.select(np.argsort(-aligned.valid.sizes, kind="stable")[:60]).compact(),
        triples=triples,
        entities=entities,
        relations=read_relations(world.relations),
        cooccurrence=aligned.scan.cooccurrence(),
        cache=tmp_path_factory.mktemp("vectors"),
    )


@pytest.fixture(scope="session")
def transformer(materials, tmp_path_factory):
    return tiny_transformer(materials.train.texts.to_pylist(), tmp_path_factory.mktemp("transformer"))


@pytest.fixture(scope="session")
def fit(materials, request):
    """Train a preset at a tiny size."""

    def fit(name, epochs=2, on=materials, seed=0, device="cpu", **settings):
        encoder = request.getfixturevalue("transformer") if systems.find(name).transformer else None
        preset = systems.resolve(name, TINY | settings, encoder)
        return fit_model(on, preset, seed, torch.device(device), Stopwatch(), epochs)

    return fit


@pytest.fixture(scope="session")
def trained(fit):
    return cache(fit)
