"""What one server takes on."""

from dataclasses import dataclass

from tailrex.errors import InputError

MAX_PREDICTIONS = 100_000
"""Rows of one answer: pairs times `top_k`."""
MAX_NAME_BYTES = 2**26
"""Of the ids and names in those rows."""


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 2**20
    """Of a request's body."""
    max_texts: int = 256
    max_pairs: int = 10_000
    """Ordered pairs of entities in a request, counted once for each sentence."""
    max_queue: int = 128
    """Requests that are waiting or being answered."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value < 1:
                raise InputError(f"{name} is {value}", "Give at least 1.")
