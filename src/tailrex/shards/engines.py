"""What a stage and an engine are, and the engine of one machine."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numba

from tailrex.data.parallel import ahead

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
"""Follows the process's affinity."""


class Stage(Protocol):
    """A function of one shard alone, so that no result depends on the engine, the workers or their timing."""

    @property
    def records(self) -> tuple[type, ...]:
        """The data classes in its inputs and results."""

    @property
    def device(self) -> str | None:
        """Where its network runs, if it has one."""

    def start(self) -> Callable[[Any], Any]:
        """Load what it needs, once per worker."""


Engine = Callable[[Stage, Iterable[Any]], Iterator[Any]]
"""Gives each input's result, in order."""


def on_threads(stage: Stage, inputs: Iterable[Any]) -> Iterator[Any]:
    """Threads share one copy of the matcher. A network has threads of its own, and takes one input at a time."""
    work = stage.start()
    if stage.device:
        yield from map(work, inputs)
        return
    with ThreadPoolExecutor(CORES) as pool:
        yield from ahead(pool, CORES, work, inputs)
