"""Work that releases Python's lock, such as Arrow's and the kernels', spread over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, running only a few items ahead of its reader. `function` must not call this in turn."""
    items, threads = iter(items), pa.cpu_count()
    first = list(islice(items, 2))
    if len(first) < 2 or threads < 2:
        yield from map(function, chain(first, items))
        return
    yield from ahead(_pool(threads), 2 * threads, function, chain(first, items))


def ahead(pool: Executor, most: int, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `pool.map`, with at most `most` items ahead of its reader."""
    jobs: deque[Future[Result]] = deque()
    for item in items:
        jobs.append(pool.submit(function, item))
        if len(jobs) > most:
            yield jobs.popleft().result()
    while jobs:
        yield jobs.popleft().result()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "tailrex")


if hasattr(os, "register_at_fork"):  # threads do not survive a fork
    os.register_at_fork(after_in_child=_pool.cache_clear)
