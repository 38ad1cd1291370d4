"""Threads that each take a share of the cores: a committee's members, batches to score, and a GPU's work on the host.

Much of each keeps only one core busy, so side by side they are quicker than with all cores in turn.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from threading import Event
from typing import TypeVar

import torch

from tailrex.data.parallel import ahead
from tailrex.kernels.threads import kernels_may_overlap
from tailrex.training import team
from tailrex.training.dataset import Dataset

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 6


def room_abreast(data: Dataset) -> int:
    """How many networks may run at once. A transformer or a user's encoder draws from PyTorch's one generator."""
    own_parts = not data.preset.transformer and data.preset.encoder != "custom"
    possible = own_parts and data.device.type == "cpu" and team.size() == 1 and kernels_may_overlap()
    return torch.get_num_threads() if possible else 1


def abreast(jobs: Sequence[Callable[[Event], Result] | None]) -> list[Result]:
    """The first job runs in this thread. Each should end soon after the event is set, as it is when one fails.

    None takes a share of the cores, and gives no result.
    """
    failed, threads = Event(), torch.get_num_threads()
    first, *rest = ((index, job) for index, job in enumerate(jobs) if job)
    if len(jobs) == 1:
        return [first[1](failed)]

    def run(index: int, job: Callable[[Event], Result]) -> Result:
        _take_threads(len(range(index, threads, len(jobs))))
        try:
            return job(failed)
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(len(jobs) - 1) as pool:
        others = [pool.submit(run, *each) for each in rest]
        try:
            return [run(*first), *(other.result() for other in others)]
        finally:
            failed.set()
            pool.shutdown()
            torch.set_num_threads(threads)


def in_advance(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, with the next few items under way on a core each."""
    if not kernels_may_overlap():
        return map(function, items)
    return _on_workers(function, items, min(max(torch.get_num_threads() - 1, 1), _MOST_WORKERS), 1)


def side_by_side(function: Callable[[Item], Result], items: Iterator[Item], room: int) -> Iterator[Result]:
    """As `map`, with `room` cores shared among a few workers. Each gets at least two items, or it would idle."""
    first = list(islice(items, 2 * min(room, _MOST_WORKERS)))
    # Given the list itself, `chain` would keep these items, and all that is cached on them, until the end.
    workers, items = len(first) // 2, chain(iter(first), items)
    return map(function, items) if workers < 2 else _on_workers(function, items, workers, room // workers)


def _on_workers(function: Callable[[Item], Result], items: Iterable[Item], workers: int, each: int) -> Iterator[Result]:
    threads = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(workers, initializer=_take_threads, initargs=(each,)) as pool:
            yield from ahead(pool, workers, function, items)
    finally:
        torch.set_num_threads(threads)


def _take_threads(count: int) -> None:
    """For this thread, and for those that start later, until it is set back."""
    torch.get_num_threads()  # a thread's first call would undo the next line
    torch.set_num_threads(count)
