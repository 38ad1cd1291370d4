"""Readers log what they leave out. Of a request, that concerns its sender and not the server's console."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from tailrex.progress import log

Result = TypeVar("Result")


def with_notes(read: Callable[[], Result]) -> tuple[Result, list[str]]:
    notes, thread, level = [], threading.get_ident(), log.level

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            notes.append(record.getMessage().removeprefix("the data frame: "))
        return record.thread != thread

    log.addFilter(passes)
    log.setLevel(logging.INFO)
    try:
        return read(), notes
    finally:
        log.setLevel(level)
        log.removeFilter(passes)
