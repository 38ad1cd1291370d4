"""Members of a committee that train at the same time, and batches that are scored so."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
import torch

from tailrex.data import ragged
from tailrex.readers.bag import scoring
from tailrex.training import loop
from tailrex.training.abreast import abreast, side_by_side


def test_members_side_by_side_equal_members_in_turn(fit, use_threads, monkeypatch):
    use_threads(1)
    in_turn, threads, train = fit("fast", epochs=3), set(), loop.Course.train
    use_threads(2)
    monkeypatch.setattr(loop.Course, "train", lambda *given: threads.add(threading.get_ident()) or train(*given))
    together = fit("fast", epochs=3)
    assert len(threads) > 1 and torch.get_num_threads() == 2
    losses = ([epoch["loss"] for epoch in model.record["epochs"]] for model in (together, in_turn))
    np.testing.assert_allclose(*losses, rtol=1e-6)


def test_batches_side_by_side_give_the_rows_of_batches_in_turn(trained, materials, use_threads, monkeypatch):
    model, cut, judge, threads = trained("fast"), ragged.cut, scoring.as_evidence, set()
    monkeypatch.setattr(ragged, "cut", lambda offsets, most, _: cut(offsets, most, 7))
    monkeypatch.setattr(scoring, "as_evidence", lambda *given: threads.add(threading.get_ident()) or judge(*given))
    found = []
    for count in (1, 2):
        use_threads(count)
        best = model.predict(materials.valid, 1)
        found.append(np.column_stack([best["score"], best["text_score"], model.scores(materials.valid)]))
        assert (len(threads) > 1) == (count > 1)
    np.testing.assert_allclose(*found, atol=1e-6)


@pytest.mark.parametrize(("items", "room", "each"), [(3, 2, 2), (4, 2, 1), (5, 8, 4), (99, 18, 3)])
def test_cores_are_shared_among_as_many_workers_as_have_work(items, room, each, use_threads):
    use_threads(2)
    found = side_by_side(lambda item: (item, torch.get_num_threads()), iter(range(items)), room)
    assert list(found) == [(item, each) for item in range(items)]


def test_the_items_that_were_counted_are_let_go():
    references = side_by_side(weakref.ref, (np.zeros(1) for _ in range(9)), 1)
    first, *_ = islice(references, 4)
    assert first() is None


def test_a_failed_batch_is_raised_and_later_threads_get_all_cores(use_threads):
    use_threads(2)
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda item: 1 / (item - 5), iter(range(99)), 2))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == 2


def test_a_job_that_is_left_alone_keeps_its_share(use_threads):
    use_threads(2)
    assert abreast([None, lambda _: torch.get_num_threads()]) == [1]


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_stops_the_other_job_and_is_raised(failing, use_threads):
    use_threads(2)
    stopped = []

    def fail(_):
        raise KeyboardInterrupt

    jobs = [lambda stop: stopped.append((stop.wait(60), torch.get_num_threads()))]
    jobs.insert(failing, fail)
    with pytest.raises(KeyboardInterrupt):
        abreast(jobs)
    assert stopped == [(True, 1)] and torch.get_num_threads() == 2
