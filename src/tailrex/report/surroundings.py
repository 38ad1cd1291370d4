"""The text around the evidence, in blocks that neighbouring passages share."""

from collections.abc import Iterable
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from tailrex.progress import log

BLOCK = 300
"""Code points. A passage gets at least one block on each side."""
MAX_BLOCKS = 12_000

Piece = tuple[str, int, str]
"""A document's id, an offset in it, and its text from there."""


def surroundings(facts: pa.Table, pieces: Iterable[Piece]) -> list[tuple[str, dict[int, str]]]:
    """For each document, the blocks around its evidence by their numbers. The best facts are served first."""
    wanted = _wanted(facts)
    for document, offset, text in pieces if wanted else ():
        for number, held in wanted.get(document, {}).items():
            start = number * BLOCK + len(held) - offset
            if start >= 0:
                wanted[document][number] += text[start : start + BLOCK - len(held)]
    return list(wanted.items())


def _wanted(facts: pa.Table) -> dict[str, dict[int, str]]:
    evidence = pc.list_flatten(facts["evidence"])
    documents, starts, texts = (pc.struct_field(evidence, name) for name in ("document", "start", "text"))
    places = pa.table([documents, starts, pc.utf8_length(texts)], ["document", "start", "size"]).drop_null()
    wanted: dict[str, dict[int, str]] = {}
    count = 0
    for served, place in enumerate(chain.from_iterable(batch.to_pylist() for batch in places.to_batches(2**12))):
        if count >= MAX_BLOCKS:
            log.info("the report holds the text around the best %d of its %d passages", served, len(places))
            break
        blocks = wanted.setdefault(place["document"], {})
        first, last = place["start"] // BLOCK, (place["start"] + place["size"]) // BLOCK
        new = [number for number in range(max(first - 1, 0), last + 2) if number not in blocks]
        blocks.update(dict.fromkeys(new, ""))
        count += len(new)
    return wanted
