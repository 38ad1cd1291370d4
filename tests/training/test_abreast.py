"""Members of a committee that train at the same time."""

import threading

import numpy as np
import pytest
import torch

from tailrex.training import loop
from tailrex.training.abreast import abreast


def test_members_side_by_side_equal_members_in_turn(fit, use_threads, monkeypatch):
    use_threads(1)
    in_turn, threads, train = fit("fast", epochs=3), set(), loop.Course.train
    use_threads(2)
    monkeypatch.setattr(loop.Course, "train", lambda *given: threads.add(threading.get_ident()) or train(*given))
    together = fit("fast", epochs=3)
    assert len(threads) > 1 and torch.get_num_threads() == 2
    losses = ([epoch["loss"] for epoch in model.record["epochs"]] for model in (together, in_turn))
    np.testing.assert_allclose(*losses, rtol=1e-6)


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
