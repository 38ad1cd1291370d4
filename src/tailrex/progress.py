"""Progress bars and stage timing, on standard error."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import rich.progress
from rich.console import Console

Item = TypeVar("Item")

console = Console(stderr=True)
log = logging.getLogger("tailrex")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar while `items` is consumed, if someone is watching."""
    if console.quiet or not console.is_terminal:
        return items
    return rich.progress.track(items, description, total=total, console=console, transient=True)


class Stopwatch:
    """Seconds spent in each named stage."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        elapsed = time.perf_counter() - start
        self.seconds[name] = round(self.seconds.get(name, 0) + elapsed, 2)
        log.info("%s: %.1f s", name, elapsed)
